#include "planner/outcome/reasons.h"

#include "planner/outcome/narrowing.h"

static const char *cap_in_the_way(struct arena *arena, const struct ledger *ledger,
                                  const struct host *source)
{
    LIST_EACH(use, source->charge->caps) {
        if (use->amount > 0 && use->amount > ledger->cap_room[use->cap])
            return arena_printf(arena, "a node for it would exceed %s",
                                ledger->problem->supply->caps.items[use->cap].description);
    }
    return NULL;
}

static const char *rule_in_the_way(struct arena *arena, const struct rule *rule, int32_t site)
{
    const char *text = rule_describe(arena, rule);

    if (rule->topology && rule->topology->domain_of_site[site] == NONE)
        return arena_printf(arena, "has a %s, and the nodes that it could use lack that label",
                            text);
    if (rule->kind == RULE_TOGETHER)
        return arena_printf(arena, "has an %s, and there is no room for it beside such a pod",
                            text);
    return arena_printf(arena, "every place that it could go is ruled out by the %s", text);
}

/* It has offerings, so other pods or a cap stand in its way. */
static const char *what_is_in_the_way(struct arena *arena, const struct ledger *ledger,
                                      int32_t class, const struct funnel *funnel)
{
    const struct problem *problem = ledger->problem;
    const struct host *blocked = NULL, *capped = NULL;

    LIST_EACH(index, funnel->survivors) {
        const struct host *source = &problem->sources.items[*index];
        if (ledger_obstacle(ledger, class, source->site, false))
            blocked = source;
        else if (!ledger_has_cap_room(ledger, source) && (!capped || source->cost < capped->cost))
            capped = source;
    }
    if (capped)
        return cap_in_the_way(arena, ledger, capped);
    LIST_EACH(link, problem->classes.items[class].host_links) {
        if (problem->rules.items[link->rule].kind == RULE_TOGETHER)
            return rule_in_the_way(arena, &problem->rules.items[link->rule], 0);
    }
    if (blocked)
        return rule_in_the_way(arena, ledger_obstacle(ledger, class, blocked->site, false),
                               blocked->site);
    return "every place that it could go would break another pod's affinity or spread";
}

static const char *reason_for(struct arena *arena, const struct ledger *ledger, int32_t class)
{
    SCOPED(arena_release) struct arena scratch = {0};
    struct funnel funnel;

    narrowing_trace(&scratch, ledger->problem, class, &funnel);
    return arena_strdup(arena, funnel.dead_end
                                   ? funnel.dead_end
                                   : what_is_in_the_way(&scratch, ledger, class, &funnel));
}

void reasons_give(struct draft *draft, const struct ledger *ledger, const struct indexes *pods)
{
    const struct problem *problem = ledger->problem;
    SCOPED(arena_release) struct arena scratch = {0};
    const char **reasons = ARENA_NEW(&scratch, const char *, problem->classes.count);

    LIST_EACH(refusal, problem->unplannable)
        LIST_PUSH(draft->arena, draft->refusals,
                  (struct plan_refusal){refusal->pod, arena_strdup(draft->arena, refusal->reason)});
    LIST_EACH(pod, *pods) {
        int32_t class = problem->class_of_pod[*pod];
        if (!reasons[class])
            reasons[class] = reason_for(draft->arena, ledger, class);
        LIST_PUSH(draft->arena, draft->refusals,
                  (struct plan_refusal){problem->cluster->pods.items[*pod], reasons[class]});
    }
}
