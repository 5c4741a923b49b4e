/* optimise.h - spends a budget on a first plan: proves what it can, and improves the rest. */
#pragma once

#include "planner/provision.h"

struct proof {
    int64_t bound_microusd_per_hour; /* on list price, with the nodes that exist */
    bool optimal;                    /* under the policy */
    bool settled;                    /* as in struct plan */
};

/* Stops early when the plan is proved optimal. Without `with_bound`, the proof's bound is 0. */
struct proof optimise(struct provision *provision, struct effort *effort, bool with_bound);
