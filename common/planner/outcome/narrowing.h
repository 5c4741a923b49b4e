/* narrowing.h - the funnel of one class of a problem. */
#pragma once

#include "planner/funnel.h"
#include "planner/problem/problem.h"

void narrowing_trace(struct arena *arena, const struct problem *problem, int32_t class,
                     struct funnel *funnel);

/* For people: "anti-affinity to app in (web) on kubernetes.io/hostname". */
const char *rule_describe(struct arena *arena, const struct rule *rule);
