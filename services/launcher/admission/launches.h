/* launches.h - checks a proposal's launches against pools and limits, and then creates their
 * claims.
 *
 * Everything lives for one turn.
 */
#pragma once

#include "launcher/admission/limits.h"

struct accepted_launch {
    struct plan_launch launch;
    const struct view_object *pool;
};

struct launches {
    struct launcher *launcher;
    const struct plan_proposal *proposal;
    struct turn *turn;
    struct limits *limits;
    LIST(struct accepted_launch) accepted;
    bool only_planned_offers; /* give EC2 no choice, as the limits may have no room for one */
};

struct launches launches_begin(struct launcher *self, const struct plan_proposal *proposal,
                               struct turn *turn);
/* Accepts it and charges its planned offer; or returns why not. */
const char *launches_add(struct launches *self, const struct plan_launch *launch);
/* `replacement` is the MARK_REPLACEMENT for them to carry, or NULL. */
void launches_create(struct launches *self, const char *replacement);
