/* tariff.c - what a node costs under its pool's policy, and which caps it counts against. */
#include <inttypes.h>

#include "base/text.h"
#include "model/names.h"
#include "model/supply/builder.h"

static const struct node_class *class_of(struct builder *builder, const struct node_pool *pool)
{
    const struct node_class *class =
        cluster_find_node_class(builder->inputs->cluster, pool->node_class_name);
    if (!pool->kubelet)
        return class;
    struct node_class *own = class ? arena_copy(builder->arena, class, sizeof *class)
                                   : node_class_default(builder->arena, pool->node_class_name);
    own->kubelet = *pool->kubelet;
    return own;
}

static void add_limits(struct builder *builder, struct tariff *tariff)
{
    LIST_EACH(limit, tariff->pool->limits) {
        uint32_t cap = builder_add_cap(
            builder, limit->amount, "pool %s's limit of %s", tariff->pool->meta.name,
            resource_describe(builder->arena, limit->name, limit->amount));
        LIST_PUSH(builder->arena, tariff->caps, (struct resource_cap){limit->name, cap});
    }
}

struct tariff builder_tariff(struct builder *builder, const struct node_pool *pool)
{
    const struct policy *policy = &builder->inputs->policy;
    struct tariff tariff = {.pool = pool, .policy = policy->kind};

    if (pool) {
        const char *own = labels_get(&pool->meta.annotations, ANNOTATION_POLICY);
        struct error err;
        if (own && !policy_kind_parse(own, &tariff.policy, &err))
            builder_note(builder, pool, "has an %s", err.text);
        tariff.node_class = class_of(builder, pool);
        add_limits(builder, &tariff);
    }
    if (builder->node_cap != NO_CAP)
        LIST_PUSH(builder->arena, tariff.caps,
                  (struct resource_cap){RESOURCE_NODES, builder->node_cap});
    if (tariff.policy != POLICY_CHEAPEST)
        tariff.overhead_microusd_per_hour = policy->node_fee_microusd_per_hour;
    return tariff;
}

struct node_charge builder_charge(struct builder *builder, const struct tariff *tariff,
                                  const struct offering *offering, const struct resources *capacity)
{
    int64_t price = offering ? offering->price_microusd_per_hour : 0;
    struct node_charge charge = {.price_microusd_per_hour = price,
                                 .cost_microusd_per_hour =
                                     price + tariff->overhead_microusd_per_hour};

    LIST_EACH(cap, tariff->caps) {
        int64_t amount =
            text_equal(cap->resource, RESOURCE_NODES) ? 1 : resources_get(capacity, cap->resource);
        if (amount > 0)
            LIST_PUSH(builder->arena, charge.caps, (struct cap_use){cap->cap, amount});
    }
    if (builder->price_cap != NO_CAP && price > 0)
        LIST_PUSH(builder->arena, charge.caps, (struct cap_use){builder->price_cap, price});
    return charge;
}
