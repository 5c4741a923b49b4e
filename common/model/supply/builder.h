/* builder.h - what the parts of supply_build share. Private to this folder. */
#pragma once

#include "base/map.h"
#include "model/supply.h"

#define NO_CAP UINT32_MAX

/* A cap on the sum of one resource of some nodes' capacity, or on their number. */
struct resource_cap {
    const char *resource;
    uint32_t cap;
};

/* How the nodes of one pool are charged for. */
struct tariff {
    const struct node_pool *pool;        /* NULL for nodes of no pool */
    const struct node_class *node_class; /* with the pool's own kubelet settings; may be NULL */
    enum policy_kind policy;
    int64_t overhead_microusd_per_hour; /* volumes and fees, whatever the type */
    LIST(struct resource_cap) caps;
};

struct builder {
    struct arena *arena;
    const struct supply_inputs *inputs;
    struct supply *supply;
    struct learned_sizes learned;
    struct tariff *tariffs; /* one for each of cluster.pools, and a last for nodes of none */
    uint32_t node_cap;      /* the cluster's own caps; each may be NO_CAP */
    uint32_t price_cap;
    struct map mentions; /* label key -> struct strings, the values that pods name */
    bool has_mentions;
};

uint32_t builder_add_cap(struct builder *builder, int64_t limit, const char *format, ...)
    PRINTF_LIKE(3, 4);
void builder_note(struct builder *builder, const struct node_pool *pool, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Adds every option of the tariff's pool, or a note that says why there is none. */
void builder_offer_pool(struct builder *builder, const struct tariff *tariff);

/* The sets of custom labels that the pool's nodes may get. None when the pool contradicts itself.
 */
struct label_choices {
    LIST_OF(struct labels);
};
struct label_choices builder_custom_labels(struct builder *builder, const struct node_pool *pool);

struct tariff builder_tariff(struct builder *builder, const struct node_pool *pool);
/* `offering` is NULL for a node that the catalog cannot price. */
struct node_charge builder_charge(struct builder *builder, const struct tariff *tariff,
                                  const struct offering *offering,
                                  const struct resources *capacity);
