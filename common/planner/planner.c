#include "planner/planner.h"

#include "planner/check/check.h"
#include "planner/outcome/alternatives.h"
#include "planner/outcome/reasons.h"
#include "planner/problem/min_values.h"
#include "planner/provision.h"

static void draft_provision(struct draft *draft, const struct provision *provision)
{
    const struct problem *problem = &provision->problem;
    struct indexes pods = {0};

    for (size_t i = 0; i < problem->cluster->pods.count; i++) {
        if (problem->class_of_pod[i] != NONE && !draft->home[i] &&
            pod_moves(problem->cluster->pods.items[i]))
            LIST_PUSH(NULL, pods, (int32_t)i);
    }
    draft_place(draft, problem, &provision->solution.packing, &pods, NONE);
    reasons_give(draft, &provision->solution.ledger, &pods);
    LIST_FREE(pods);
}

static bool wants_alternatives(const struct plan_settings *settings, const struct plan *plan)
{
    LIST_EACH(node, plan->nodes) {
        if (node->option &&
            (settings->alternatives > 0 || machine_has_min_values(node->option->machine)))
            return true;
    }
    return false;
}

bool planner_plan(struct arena *arena, const struct cluster *cluster, const struct supply *supply,
                  const struct plan_settings *settings, struct plan *plan, struct error *err)
{
    SCOPED(provision_release) struct provision provision;
    SCOPED(draft_release) struct draft draft;
    struct effort effort;

    effort_init(&effort, settings);
    provision_begin(&provision, cluster, supply, &effort);
    draft_init(&draft, arena, &provision.problem);
    draft_provision(&draft, &provision);
    draft_write(&draft, plan);
    if (wants_alternatives(settings, plan))
        alternatives_list(&draft, &provision.problem, settings->alternatives, plan);
    plan->work_done = (uint64_t)effort.ticks / TICKS_PER_WORK_UNIT;
    return plan_check(cluster, supply, plan, err);
}
