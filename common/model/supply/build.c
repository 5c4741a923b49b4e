#include <inttypes.h>

#include "base/text.h"
#include "model/names.h"
#include "model/supply/builder.h"

uint32_t builder_add_cap(struct builder *builder, int64_t limit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct supply_cap cap = {arena_vprintf(builder->arena, format, arguments), limit};
    va_end(arguments);
    LIST_PUSH(builder->arena, builder->supply->caps, cap);
    return (uint32_t)builder->supply->caps.count - 1;
}

void builder_note(struct builder *builder, const struct node_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(builder->arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(builder->arena, builder->supply->notes,
              arena_printf(builder->arena, "pool %s %s", pool->meta.name, text));
}

static void add_cluster_caps(struct builder *builder)
{
    const struct policy *policy = &builder->inputs->policy;
    builder->node_cap = builder->price_cap = NO_CAP;
    if (policy->max_nodes > 0)
        builder->node_cap =
            builder_add_cap(builder, policy->max_nodes, "the cluster's cap of %" PRId64 " nodes",
                            policy->max_nodes);
    if (policy->max_price_microusd_per_hour > 0)
        builder->price_cap = builder_add_cap(builder, policy->max_price_microusd_per_hour,
                                             "the cluster's cap of $%g an hour",
                                             (double)policy->max_price_microusd_per_hour / 1e6);
}

/* Managed node groups and eksctl mark spot nodes with labels of their own. */
static bool is_spot(const struct labels *labels)
{
    const char *capacity_type = labels_get(labels, LABEL_CAPACITY_TYPE);
    if (capacity_type)
        return text_equal(capacity_type, CAPACITY_SPOT);
    return text_equal(labels_get(labels, "eks.amazonaws.com/capacityType"), "SPOT") ||
           text_equal(labels_get(labels, "node-lifecycle"), CAPACITY_SPOT);
}

const struct offering *supply_node_offering(const struct catalog *catalog,
                                            const struct labels *labels)
{
    const struct instance_type *type =
        catalog_find_type(catalog, labels_get(labels, LABEL_INSTANCE_TYPE));
    const char *capacity_type = is_spot(labels) ? CAPACITY_SPOT : CAPACITY_ON_DEMAND;
    const struct offering *offering =
        catalog_find_offering(type, labels_get(labels, LABEL_ZONE), capacity_type);
    return offering ? offering : catalog_dearest_offering(type, capacity_type);
}

static const struct tariff *tariff_of(const struct builder *builder, const struct node *node)
{
    const struct cluster *cluster = builder->inputs->cluster;
    const char *pool_name = labels_get(&node->labels, LABEL_NODE_POOL);
    size_t index = 0;
    while (index < cluster->pools.count &&
           !text_equal(cluster->pools.items[index]->meta.name, pool_name))
        index++;
    return &builder->tariffs[index];
}

static struct node_appraisal appraise(struct builder *builder, const struct node *node)
{
    const struct tariff *tariff = tariff_of(builder, node);
    const struct offering *offering = supply_node_offering(builder->inputs->catalog, &node->labels);
    struct node_appraisal appraisal = {
        .charge = builder_charge(builder, tariff, offering, &node->capacity),
        .priced = offering != NULL,
        .any_saving = tariff->policy == POLICY_CHEAPEST,
    };
    if (tariff->pool) {
        appraisal.weight = tariff->pool->weight;
        appraisal.merge_equal_price = text_equal(
            labels_get(&tariff->pool->meta.annotations, ANNOTATION_MERGE_EQUAL_PRICE), "true");
    }
    return appraisal;
}

void supply_build(struct arena *arena, const struct supply_inputs *inputs, struct supply *supply)
{
    const struct cluster *cluster = inputs->cluster;
    struct builder builder = {.arena = arena, .inputs = inputs, .supply = supply};

    *supply = (struct supply){0};
    LIST_EACH(size, inputs->learned)
        LIST_PUSH(arena, builder.learned, *size);
    learned_sizes_observe(arena, &builder.learned, cluster);
    add_cluster_caps(&builder);

    builder.tariffs = ARENA_NEW(arena, struct tariff, cluster->pools.count + 1);
    builder.tariffs[cluster->pools.count] = builder_tariff(&builder, NULL);
    for (size_t i = 0; i < cluster->pools.count; i++) {
        builder.tariffs[i] = builder_tariff(&builder, cluster->pools.items[i]);
        builder_offer_pool(&builder, &builder.tariffs[i]);
    }
    supply->appraisals = ARENA_NEW(arena, struct node_appraisal, cluster->nodes.count);
    for (size_t i = 0; i < cluster->nodes.count; i++)
        supply->appraisals[i] = appraise(&builder, cluster->nodes.items[i]);
    map_release(&builder.mentions);
}
