#include "model/group/sources.h"

#include <string.h>

#include "base/text.h"
#include "document/json.h"

static void put_group(struct arena *arena, struct inventory *inventory, const struct group *group)
{
    LIST_EACH(known, inventory->groups) {
        if (text_equal((*known)->name, group->name)) {
            *known = group;
            return;
        }
    }
    LIST_PUSH(arena, inventory->groups, group);
}

bool inventory_read_groups(struct arena *arena, const struct doc *described,
                           struct inventory *inventory, struct error *err)
{
    const struct doc *list = doc_get(described, "AutoScalingGroups");
    if (list && list->type != DOC_ARRAY)
        return error_set(err, ERROR_INVALID, "line %u: AutoScalingGroups is not a list",
                         list->line);
    DOC_EACH(item, list) {
        struct group *group = ARENA_NEW(arena, struct group, 1);
        if (!read_group(arena, item, group, err))
            return error_wrap(err, "group %s", text_or(group->name, "without a name"));
        put_group(arena, inventory, group);
    }
    return true;
}

bool inventory_read_config_map(struct arena *arena, const struct doc *config_map,
                               struct inventory *inventory, struct error *err)
{
    SCOPED(arena_release) struct arena scratch = {0};
    const char *name = doc_text_at(config_map, "metadata.name");
    const char *text = doc_text(doc_get(doc_get(config_map, "data"), GROUPS_CONFIG_KEY));
    struct doc *described;

    if (text_equal(name, GROUP_PRIORITIES_CONFIG_MAP))
        return read_group_priorities(arena, config_map, &inventory->group_priorities, err);
    if (!text_equal(name, GROUPS_CONFIG_MAP) || !text)
        return true;
    return (json_parse(&scratch, text, strlen(text), &described, err) &&
            inventory_read_groups(arena, described, inventory, err)) ||
           error_wrap(err, GROUPS_CONFIG_KEY);
}
