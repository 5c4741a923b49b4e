/* Removes a group's nodes that have run nothing but DaemonSets for a while: see removal.h. It needs
 * no plan. A new leader starts the clocks again. */
#include "base/memory.h"
#include "launcher/disruption/blockers.h"
#include "launcher/disruption/budget.h"
#include "launcher/groups/removal.h"

#define MOST_AT_ONCE 10 /* of each group */

/* A group's node is not held for its pods, so while any pod waits, a young one may be for it. */
static bool may_be_awaited(const struct launcher *self, const struct view_object *node,
                           int64_t now_unix_ms)
{
    return view_pods_on(self->view, NULL).count > 0 &&
           now_unix_ms - object_created_unix_ms(node) < self->settings->register_timeout_ms;
}

/* A node that is not Ready counts too: pods have left it, or have never come. */
static bool is_unneeded(struct launcher *self, const struct view_object *node, struct turn *turn)
{
    const struct visit visit = {self, turn, NULL, node, NULL};

    return node && node_workload_count(self->view, node) == 0 &&
           !may_be_awaited(self, node, turn->now.unix_ms) && !view_is_leaving(self->view, node) &&
           !removal_is_under_way(self, node) && !view_claim_of_node(self->view, node) &&
           !node_blocker(&visit, REASON_EMPTY, false);
}

/* Moves the node's clock from `before`, or starts one. Returns for how long it has run. */
static int64_t keep_clock(struct groups *self, struct map *before, const char *name, int64_t now_ms)
{
    int64_t *since_ms = map_remove(before, name);

    if (!since_ms) {
        since_ms = HEAP_NEW(int64_t, 1);
        *since_ms = now_ms;
    }
    free(map_put(&self->empty_since, name, since_ms));
    return now_ms - *since_ms;
}

static void look_at_group(struct launcher *self, const struct known_group *known,
                          struct map *before, struct turn *turn)
{
    const struct removal_record record = {
        .deadline_unix_ms = turn->now.unix_ms + self->settings->replacement_timeout_ms,
        .reason = REASON_EMPTY,
    };
    int64_t leaving = removal_leaving_capacity(self, known);

    LIST_EACH(instance, known->group.instances) {
        const struct view_object *node = view_find_instance(self->view, KUBE_NODE, instance->id);

        if (instance->leaving || !is_unneeded(self, node, turn))
            continue;
        const int64_t patience_ms =
            self->settings->groups.unneeded_ms +
            (object_is(node, CONDITION_READY) ? 0 : self->settings->register_timeout_ms);
        /* While pods are being moved, an empty node may be the one that they are to go to. */
        if (keep_clock(self->groups, before, node->key, turn->now.ms) < patience_ms ||
            self->groups->moving_pods || leaving >= MOST_AT_ONCE * instance->weight ||
            removal_group_blocker(known, instance, leaving))
            continue;
        removal_begin(self, node->key, &record, turn);
        leaving += instance->weight;
    }
}

void removals_begin_empty(struct launcher *self, struct turn *turn)
{
    struct map before = self->groups->empty_since;

    self->groups->empty_since = (struct map){0};
    LIST_EACH(known, self->groups->known)
        look_at_group(self, known, &before, turn);
    MAP_EACH(entry, &before)
        free(entry->value);
    map_release(&before);
}
