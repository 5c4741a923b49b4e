/* limits.h - what is left of pools' limits and of the cluster's caps.
 *
 * A claim that is not launched counts as the largest and dearest offer that EC2 might give it. One
 * that is being deleted does not count, and of a replacement only the larger side does, or a pool
 * at its limit could never replace a node.
 */
#pragma once

#include "launcher/claim/visit.h"
#include "proto/plan.h"

/* What one node takes. */
struct footprint {
    struct resources resources; /* its capacity, and one of RESOURCE_NODES */
    int64_t price_microusd_per_hour;
};

struct footprint footprint_of_offer(struct arena *arena, const struct plan_offer *offer);
struct footprint footprint_of_claim(const struct launcher *self, struct arena *arena,
                                    const struct view_object *claim);
/* The larger of the two in every respect. */
struct footprint footprint_max(struct arena *arena, const struct footprint *a,
                               const struct footprint *b);

struct limits *limits_measure(const struct launcher *self, struct arena *arena);

/* `times` is 1 to take, and -1 to give back. */
void limits_charge(struct limits *self, const char *pool_name, const struct footprint *footprint,
                   int64_t times);
/* The limit that one more such node would exceed, for people; or NULL. */
const char *limits_refuse(struct limits *self, const struct node_pool *pool,
                          const struct footprint *footprint);

/* The same for a claim that is stored, and so counted already. */
const char *limits_refuse_stored(const struct visit *visit);
