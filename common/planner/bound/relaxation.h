/* relaxation.h - an easier problem, whose optimum is no higher than the real one's.
 *
 * It keeps sizes, which nodes take which pods, and how many pods of a kind one node may hold. It
 * drops zones, affinity, conflicts between applications, caps, weights and preferences. A node that
 * may be removed becomes a type that can be had any number of times; the room on all others is
 * pooled.
 */
#pragma once

#include "planner/problem/problem.h"

/* Pods that the relaxation cannot tell apart. */
struct item {
    struct amounts size;
    int32_t count;
    int32_t most;   /* on one node */
    int32_t clique; /* a limit that it shares with other items, or NONE */
    int32_t admission;
    struct indexes classes;
};

struct node_type {
    struct amounts room;
    double price;          /* in units of cost */
    const uint64_t *takes; /* a bit for each admission */
    const int32_t *most;   /* for the pooled room: of each item */
};

struct relaxation {
    const struct problem *problem;
    LIST(struct item) items;
    struct indexes clique_limits;
    LIST(struct node_type) types; /* cheapest first */
    struct node_type spare;       /* free, and there is one */
    double fixed_price;           /* of the nodes that stay */
    bool has_free_type;           /* then nothing can be proved */
};

/* `counts` gives the pods to place, by class. It minimises the policy's cost, or else list price.
 */
void relaxation_build(struct arena *arena, const struct problem *problem, const int32_t *counts,
                      bool by_cost, struct relaxation *relaxation);

/* How many of an item one node of the type could hold by itself. */
int32_t relaxation_copies(const struct relaxation *relaxation, const struct node_type *type,
                          size_t index);
