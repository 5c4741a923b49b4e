/* sieve.h - scheduling rules one at a time, so that each can be blamed by name.
 *
 * The planner tests all rules at once and fast. This is slow and only explains; it decides nothing.
 */
#pragma once

#include "cli/occupancy.h"

/* A node, or the node that an option would give. */
struct candidate {
    const struct launch_option *option; /* NULL for a node */
    const struct labels *labels;
    const struct taints *taints;
    struct resources free;
    struct resources free_attachments; /* of the drivers that have a limit */
    LIST(struct host_port) ports;      /* taken */
    bool closed;                       /* barred, cordoned or leaving */
};

struct candidates {
    LIST_OF(struct candidate);
};

struct rule {
    const char *text; /* "needs 4 CPUs" */
    bool (*admits)(const struct rule *rule, const struct candidate *candidate);
    const void *subject;
    const char *name; /* of a resource, driver or topology key */
    int64_t amount;
};

struct rules {
    LIST_OF(struct rule);
};

/* A pod and where it is, for the rules between pods. */
struct neighbour {
    const struct pod *pod;
    const struct labels *node_labels;
};

struct neighbours {
    LIST_OF(struct neighbour);
};

/* With the room and ports that DaemonSets take. */
struct candidates sieve_options(struct planning *planning);
/* As they are now, but without `absent`. */
struct candidates sieve_nodes(struct planning *planning, const struct pod *absent);

/* What one node must be to hold all of these pods, but for the rules between pods. */
struct rules sieve_rules(struct arena *arena, const struct pod_list *pods);
/* Adds the required affinity, anti-affinity and spread that bear on the pod. */
void sieve_add_topology_rules(struct planning *planning, const struct pod *pod,
                              const struct neighbours *neighbours, struct rules *rules);

/* NULL when all admit it. */
const struct rule *sieve_first_refusal(const struct rules *rules,
                                       const struct candidate *candidate);
