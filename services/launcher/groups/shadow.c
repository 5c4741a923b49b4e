/* In shadow mode the groups are only read, and go to the solvers over the bus: see groups.h. */
#include "launcher/groups/state.h"
#include "proto/groups.h"

static void look(void *context, struct inquiry *inquiry, struct turn *turn)
{
    const struct launcher *self = context;
    const struct discovery discovery = {
        .selection = &self->groups->selection,
        .cluster_name = turn->self->cluster,
        .inquiry = inquiry,
        .arena = turn->arena,
    };
    struct doc *groups = NULL;
    struct error err;
    const bool found = discover_groups(&discovery, &groups, &err);

    if (!inquiry_is_complete(inquiry))
        return;
    if (!found) {
        turn_log(turn, LEVEL_WARN, "Auto Scaling groups: %s", err.text);
        return;
    }
    const struct seen_groups seen = {
        ledger_object(turn->arena, self->settings->namespace, &(struct ledger){.groups = groups})};
    turn_publish(turn, &topic_cluster_groups, turn->self->cluster, &seen);
}

void groups_shadow(struct launcher *self, struct turn *turn)
{
    struct groups *groups = self->groups;

    if (!groups_are_selected(groups) || inquiry_is_active(&groups->round))
        return;
    if (turn->now.ms >= groups->round_at_ms) {
        groups->round_at_ms = turn->now.ms + self->settings->groups.refresh_ms;
        inquiry_start(&groups->round, look, self, turn);
    }
    turn_wake_at(turn, groups->round_at_ms);
}
