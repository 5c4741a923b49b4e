/* tariff.c - what a node costs under its pool's policy, and which caps it counts against. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "model/supply/builder.h"

enum {
    /* What is paid for already keeps this much of its price, so that it is still packed well. */
    PREPAID_PERCENT = 5,
    CROWDED_PREMIUM_PERCENT = 25,
    /* Spot beyond a pool's share costs this many times on-demand: only a pod that insists pays. */
    EXCESS_SPOT_FACTOR = 3,
    /* So much in one spot pool is never too much. */
    LEAST_SPOT_POOL_CPUS = 64,
    GIB_PER_CPU = 4,
};

static uint32_t as_allowance(struct builder *builder, uint32_t cap, bool prepaid)
{
    builder->allowances.items[cap] = (struct allowance){.is_allowance = true, .prepaid = prepaid};
    return cap;
}

static uint32_t add_commitment_cap(struct builder *builder, const struct commitment *commitment)
{
    const struct supply_inputs *inputs = builder->inputs;
    int64_t amount = commitment_amount(commitment, inputs->catalog);

    if ((commitment->cluster && inputs->cluster_name &&
         !text_equal(commitment->cluster, inputs->cluster_name)) ||
        (commitment->end_unix_ms && commitment->end_unix_ms <= inputs->now_unix_ms))
        return NO_CAP;
    if (amount == 0) {
        builder_note(builder, "the catalog has no %s, so its Reserved Instances are not counted",
                     text_or(commitment->type_name, "such type"));
        return NO_CAP;
    }
    uint32_t cap = commitment->type_name
                       ? builder_add_cap(builder, amount, "%" PRId64 " reserved %s",
                                         commitment->count, commitment->type_name)
                       : builder_add_cap(builder, amount, "a Savings Plan");
    return as_allowance(builder, cap, true);
}

void builder_add_cluster_caps(struct builder *builder)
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
    builder->commitment_caps = ARENA_NEW(builder->arena, uint32_t, policy->commitments.count);
    for (size_t i = 0; i < policy->commitments.count; i++)
        builder->commitment_caps[i] = add_commitment_cap(builder, &policy->commitments.items[i]);
    builder->first_reservation_cap = (uint32_t)builder->supply->caps.count;
    LIST_EACH(reservation, builder->inputs->catalog->reservations)
        builder_add_cap(builder, reservation->available_count, "what is free in reservation %s",
                        reservation->id);
}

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

static void read_share(struct builder *builder, const struct node_pool *pool, const char *key,
                       int64_t least, int64_t *percent)
{
    const char *text = labels_get(&pool->meta.annotations, key);
    int64_t number;

    if (!text)
        return;
    if (text_ends_with(text, "%") &&
        text_to_int(arena_strndup(builder->arena, text, strlen(text) - 1), &number) &&
        number >= least && number <= 100)
        *percent = number;
    else
        POOL_NOTE(builder, pool, "has %s \"%s\", which is ignored: it is no share such as 30%%",
                  key, text);
}

static void read_pool(struct builder *builder, struct tariff *tariff)
{
    const struct node_pool *pool = tariff->pool;
    const char *own_policy = labels_get(&pool->meta.annotations, ANNOTATION_POLICY);
    struct error err;

    if (own_policy && !policy_kind_parse(own_policy, &tariff->policy, &err))
        POOL_NOTE(builder, pool, "has an %s", err.text);
    read_share(builder, pool, ANNOTATION_SPOT_POOL_SHARE, 1, &tariff->spot_pool_percent);
    read_share(builder, pool, ANNOTATION_ON_DEMAND_SHARE, 0, &tariff->on_demand_percent);
    tariff->merge_equal_price =
        text_equal(labels_get(&pool->meta.annotations, ANNOTATION_MERGE_EQUAL_PRICE), "true");
    tariff->node_class = class_of(builder, pool);
    LIST_EACH(limit, pool->limits) {
        uint32_t cap =
            builder_add_cap(builder, limit->amount, "pool %s's limit of %s", pool->meta.name,
                            resource_describe(builder->arena, limit->name, limit->amount));
        LIST_PUSH(builder->arena, tariff->limits, (struct resource_cap){limit->name, cap});
    }
}

struct tariff builder_tariff(struct builder *builder, const struct node_pool *pool)
{
    const struct policy *policy = &builder->inputs->policy;
    struct tariff tariff = {
        .pool = pool,
        .policy = policy->kind,
        .spot_pool_percent = policy->spot_pool_percent ? policy->spot_pool_percent
                                                       : POLICY_DEFAULT_SPOT_POOL_PERCENT,
        .spot_cap = NO_CAP,
    };
    if (pool)
        read_pool(builder, &tariff);
    if (builder->node_cap != NO_CAP)
        LIST_PUSH(builder->arena, tariff.limits,
                  (struct resource_cap){RESOURCE_NODES, builder->node_cap});
    tariff.overhead_microusd_per_hour =
        policy->node_fee_microusd_per_hour + bill_volumes_microusd_per_hour(tariff.node_class);
    return tariff;
}

static double speed_of(struct builder *builder, struct tariff *tariff,
                       const struct instance_type *type)
{
    if (tariff->timed_type != type) {
        const struct demand *demand = builder_demand(builder, tariff);
        double total = (double)MAX(demand->cpu_milli, 1);
        struct speed_weights weights = {(double)demand->network_cpu_milli / total,
                                        (double)demand->disk_cpu_milli / total};
        tariff->speed = bill_speed(builder->inputs->catalog, type, weights);
        tariff->timed_type = type;
    }
    return tariff->speed;
}

/* What the policy minimises, for a node whose instance counts for `percent` of its price. */
static int64_t cost_of(struct builder *builder, struct tariff *tariff,
                       const struct purchase *purchase, int64_t percent)
{
    const struct offering *offering = purchase->offering;
    int64_t loss_ms = builder->inputs->policy.interruption_cost_ms;

    if (!offering || tariff->policy == POLICY_CHEAPEST)
        return offering ? offering->price_microusd_per_hour : 0;
    int64_t price =
        builder_overlay_price(builder, purchase->labels, offering->price_microusd_per_hour);
    int64_t cost =
        price * percent / 100 + tariff->overhead_microusd_per_hour +
        bill_interruptions_microusd_per_hour(
            offering, loss_ms ? loss_ms : POLICY_DEFAULT_INTERRUPTION_COST_HOURS * HOUR_MS);
    if (tariff->policy == POLICY_PERFORMANCE)
        cost = llround((double)cost / speed_of(builder, tariff, offering->type));
    return MAX(cost, 1);
}

/* The copy shares nothing with the original that adding to it would change. */
static struct node_charge using(struct arena *arena, struct node_charge charge, uint32_t cap,
                                int64_t amount)
{
    if (cap == NO_CAP || amount <= 0)
        return charge;
    struct cap_use *uses = ARENA_NEW(arena, struct cap_use, charge.caps.count + 1);
    for (size_t i = 0; i < charge.caps.count; i++)
        uses[i] = charge.caps.items[i];
    uses[charge.caps.count] = (struct cap_use){cap, amount};
    charge.caps.items = uses;
    charge.caps.capacity = ++charge.caps.count;
    return charge;
}

struct node_charge builder_charge(struct builder *builder, struct tariff *tariff,
                                  const struct purchase *purchase)
{
    struct arena *arena = builder->arena;
    struct node_charge charge = {
        purchase->offering ? purchase->offering->price_microusd_per_hour : 0,
        .cost_microusd_per_hour =
            cost_of(builder, tariff, purchase, purchase->reserved ? PREPAID_PERCENT : 100),
    };
    LIST_EACH(limit, tariff->limits)
        charge = using(arena, charge, limit->cap,
                       text_equal(limit->resource, RESOURCE_NODES)
                           ? 1
                           : resources_get(purchase->capacity, limit->resource));
    if (purchase->reservation) {
        ptrdiff_t index = purchase->reservation - builder->inputs->catalog->reservations.items;
        charge = using(arena, charge, builder->first_reservation_cap + (uint32_t)index, 1);
    }
    return using(arena, charge, builder->price_cap, charge.price_microusd_per_hour);
}

static void add_tier(struct tiers *tiers, struct node_charge charge, int64_t cost)
{
    charge.cost_microusd_per_hour = cost;
    tiers->items[tiers->count++] = charge;
}

static void add_committed_tiers(struct builder *builder, struct tariff *tariff,
                                const struct purchase *purchase, struct node_charge plain,
                                struct tiers *tiers)
{
    const struct commitments *commitments = &builder->inputs->policy.commitments;
    for (size_t i = 0; i < commitments->count && tiers->count + 1 < MOST_TIERS; i++) {
        uint32_t cap = builder->commitment_caps[i];
        int64_t use = commitment_use(&commitments->items[i], purchase->offering);
        if (cap != NO_CAP && use > 0)
            add_tier(tiers, using(builder->arena, plain, cap, use),
                     cost_of(builder, tariff, purchase, PREPAID_PERCENT));
    }
    add_tier(tiers, plain, plain.cost_microusd_per_hour);
}

/* Shares are of the resource that the pool's pods need most of. */
struct measure {
    const char *resource;
    int64_t demand;
    int64_t least_spot_pool;
};

static struct measure measure_of(const struct demand *demand)
{
    const int64_t bytes_per_cpu = (int64_t)GIB_PER_CPU << 30;
    if (demand->memory_bytes / (bytes_per_cpu / 1000) > demand->cpu_milli)
        return (struct measure){RESOURCE_MEMORY, demand->memory_bytes,
                                LEAST_SPOT_POOL_CPUS * bytes_per_cpu};
    return (struct measure){RESOURCE_CPU, demand->cpu_milli, LEAST_SPOT_POOL_CPUS * INT64_C(1000)};
}

static uint32_t spot_cap(struct builder *builder, struct tariff *tariff, struct measure measure)
{
    if (tariff->spot_cap == NO_CAP && tariff->on_demand_percent > 0)
        tariff->spot_cap = as_allowance(
            builder,
            builder_add_cap(builder, measure.demand / 100 * (100 - tariff->on_demand_percent),
                            "pool %s's share of spot", tariff->pool->meta.name),
            false);
    return tariff->spot_cap;
}

static uint32_t spot_pool_cap(struct builder *builder, struct tariff *tariff,
                              struct measure measure, const struct offering *offering)
{
    const struct catalog *catalog = builder->inputs->catalog;
    if (tariff->spot_pool_percent == 100 || measure.demand <= measure.least_spot_pool)
        return NO_CAP;
    if (!tariff->spot_pool_caps)
        tariff->spot_pool_caps = ARENA_NEW(builder->arena, uint32_t, catalog->offerings.count);
    uint32_t *known = &tariff->spot_pool_caps[offering - catalog->offerings.items];
    int64_t limit = MAX(measure.demand / 100 * tariff->spot_pool_percent, measure.least_spot_pool);
    if (*known == 0)
        *known = 1 + as_allowance(builder,
                                  builder_add_cap(builder, limit, "the share of spot %s in %s",
                                                  offering->type_name, offering->zone),
                                  false);
    return *known - 1;
}

static void add_spot_tiers(struct builder *builder, struct tariff *tariff,
                           const struct purchase *purchase, struct node_charge plain,
                           struct tiers *tiers)
{
    const struct offering *offering = purchase->offering;
    struct measure measure = measure_of(builder_demand(builder, tariff));
    int64_t size = resources_get(purchase->capacity, measure.resource);
    uint32_t all_spot = spot_cap(builder, tariff, measure);
    uint32_t this_pool = spot_pool_cap(builder, tariff, measure, offering);
    struct node_charge within = using(builder->arena, plain, all_spot, size);
    int64_t cost = plain.cost_microusd_per_hour;

    add_tier(tiers, using(builder->arena, within, this_pool, size), cost);
    if (this_pool != NO_CAP)
        add_tier(tiers, within, cost + cost * CROWDED_PREMIUM_PERCENT / 100);
    if (all_spot != NO_CAP) {
        struct purchase on_demand = *purchase;
        on_demand.offering = catalog_dearest_offering(offering->type, CAPACITY_ON_DEMAND);
        add_tier(tiers, plain,
                 EXCESS_SPOT_FACTOR * MAX(cost, cost_of(builder, tariff, &on_demand, 100)));
    }
}

void builder_tiers(struct builder *builder, struct tariff *tariff, const struct purchase *purchase,
                   struct tiers *tiers)
{
    struct node_charge plain = builder_charge(builder, tariff, purchase);

    tiers->count = 0;
    if (!purchase->offering || purchase->reserved || tariff->policy == POLICY_CHEAPEST)
        add_tier(tiers, plain, plain.cost_microusd_per_hour);
    else if (tariff->pool && text_equal(purchase->offering->capacity_type, CAPACITY_SPOT))
        add_spot_tiers(builder, tariff, purchase, plain, tiers);
    else
        add_committed_tiers(builder, tariff, purchase, plain, tiers);
}
