/* narrowing.h - how a class's own rules, one after another, narrow down what could be launched. */
#pragma once

#include "planner/problem/problem.h"

struct funnel {
    const char *dead_end;     /* the rule that leaves nothing, for people; or NULL */
    struct indexes survivors; /* sources */
};

void narrowing_trace(struct arena *arena, const struct problem *problem, int32_t class,
                     struct funnel *funnel);

/* For people: "anti-affinity to pods with app in (web) on kubernetes.io/hostname". */
const char *rule_describe(struct arena *arena, const struct rule *rule);
