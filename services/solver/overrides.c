#include "solver/overrides.h"

#include "base/text.h"
#include "model/names.h"

static bool suits_pods(const struct launch_option *option, const struct pod_list *pods)
{
    LIST_EACH(pod, *pods)
        if (!pod_shape_selects((*pod)->shape, &option->labels))
            return false;
    return true;
}

static int64_t on_demand_price(const struct supply *supply, const struct plan_node *node)
{
    const struct launch_option *planned = node->option;
    const struct launch_option *end = supply->options.items + supply->options.count;
    const struct launch_option *option = planned;

    while (option > supply->options.items && option[-1].machine == planned->machine)
        option--;
    for (; option < end && option->machine == planned->machine; option++)
        if (text_equal(option->capacity_type, CAPACITY_ON_DEMAND) &&
            text_equal(option->zone, planned->zone) && suits_pods(option, &node->pods))
            return option->charge.price_microusd_per_hour;
    return 0;
}

static size_t count_for_min_values(struct arena *arena, const struct overrides *overrides,
                                   const struct requirement *requirement)
{
    struct strings seen = {0};
    size_t count = 0;

    while (count < overrides->options.count && seen.count < (size_t)requirement->min_values) {
        const char *value =
            labels_get(&overrides->options.items[count++]->labels, requirement->key);
        if (value && !strings_contain(&seen, value))
            LIST_PUSH(arena, seen, value);
    }
    return count;
}

struct overrides overrides_choose(struct arena *arena, const struct supply *supply,
                                  const struct plan_node *node)
{
    const struct requirements *requirements = node->option->machine->pool_requirements;
    struct overrides overrides = {
        .required_count = 1, .on_demand_price_microusd_per_hour = on_demand_price(supply, node)};

    LIST_PUSH(arena, overrides.options, node->option);
    LIST_EACH(option, node->alternatives)
        LIST_PUSH(arena, overrides.options, *option);
    for (size_t i = 0; requirements && i < requirements->count; i++) {
        const size_t count = count_for_min_values(arena, &overrides, &requirements->items[i]);
        overrides.required_count = MAX(overrides.required_count, count);
    }
    return overrides;
}
