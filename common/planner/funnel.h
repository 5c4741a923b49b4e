/* funnel.h - how a pod's own rules, one after another, narrow down what could be launched for it.
 */
#pragma once

#include "planner/planner.h"

struct funnel_step {
    const char *rule; /* for people: "kubernetes.io/arch in (arm64)", "room for 3 CPUs" */
    size_t removed;
    size_t left;
};

struct funnel {
    size_t option_count;
    LIST(struct funnel_step) steps;
    const char *dead_end;                         /* why nothing is left, or NULL */
    LIST(const struct launch_option *) survivors; /* in the supply's order */
};

/* For a pod of the cluster, pending or not, as if it were the only one to place. Rules that depend
 * on other pods, and caps, are left to a plan's refusals. */
void funnel_explain(struct arena *arena, const struct cluster *cluster, const struct supply *supply,
                    const struct pod *pod, struct funnel *funnel);
