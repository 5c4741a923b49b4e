#include "launcher/admission/limits.h"

#include <inttypes.h>

#include "base/text.h"
#include "launcher/claim/launch_record.h"
#include "launcher/disruption/replacement_record.h"
#include "launcher/io/object.h"
#include "model/marks.h"
#include "model/names.h"

struct pool_use {
    const char *name;
    struct resources used;
};

struct limits {
    struct arena *arena;
    const struct policy *caps;
    LIST(struct pool_use) pools;
    int64_t nodes;
    int64_t price_microusd_per_hour;
};

struct footprint footprint_of_offer(struct arena *arena, const struct plan_offer *offer)
{
    struct footprint footprint = {.price_microusd_per_hour = offer->price_microusd_per_hour};

    DOC_EACH(resource, offer->capacity) {
        if (resource->key)
            resources_set(arena, &footprint.resources, resource->key,
                          resource_list_get(offer->capacity, resource->key));
    }
    resources_set(arena, &footprint.resources, RESOURCE_NODES, 1);
    return footprint;
}

struct footprint footprint_max(struct arena *arena, const struct footprint *a,
                               const struct footprint *b)
{
    struct footprint larger = {
        .price_microusd_per_hour = MAX(a->price_microusd_per_hour, b->price_microusd_per_hour),
    };

    resources_add(arena, &larger.resources, &a->resources, 1);
    LIST_EACH(resource, b->resources) {
        if (resource->amount > resources_get(&larger.resources, resource->name))
            resources_set(arena, &larger.resources, resource->name, resource->amount);
    }
    return larger;
}

/* Of a Node or a NodeClaim, by its labels; 0 when the catalog lacks it. */
static int64_t list_price_of(const struct launcher *self, const struct view_object *object)
{
    const struct instance_type *type =
        launcher_instance_type(self, object_label(object, LABEL_INSTANCE_TYPE));
    const struct offering *offering =
        type ? catalog_find_offering(
                   type, object_label(object, LABEL_ZONE),
                   text_or(object_label(object, LABEL_CAPACITY_TYPE), CAPACITY_ON_DEMAND))
             : NULL;

    return offering ? offering->price_microusd_per_hour : 0;
}

/* Its offers never change, and reading them is slow, so the answer is kept in its memory. */
static struct footprint largest_possible(const struct launcher *self, struct arena *arena,
                                         const struct view_object *claim)
{
    struct claim_memory *memory = map_get(&self->memories, claim->key);
    const bool remembers = memory && text_equal(memory->uid, claim->ref.uid);
    struct footprint largest = {0};
    struct launch_record record;

    if (remembers && memory->largest)
        return *memory->largest;
    if (launch_record_read(arena, claim, &record)) {
        LIST_EACH(offer, record.offers) {
            const struct footprint possible = footprint_of_offer(arena, offer);
            largest = footprint_max(arena, &largest, &possible);
        }
    }
    if (remembers) {
        memory->largest = ARENA_NEW(&memory->arena, struct footprint, 1);
        memory->largest->price_microusd_per_hour = largest.price_microusd_per_hour;
        LIST_EACH(resource, largest.resources)
            resources_set(&memory->arena, &memory->largest->resources,
                          arena_strdup(&memory->arena, resource->name), resource->amount);
    }
    return largest;
}

struct footprint footprint_of_claim(const struct launcher *self, struct arena *arena,
                                    const struct view_object *claim)
{
    struct plan_offer offer = {
        .capacity = doc_at(claim->doc, "status.capacity"),
        .price_microusd_per_hour = list_price_of(self, claim),
    };

    if (object_annotation(claim, MARK_LAUNCH))
        return largest_possible(self, arena, claim);
    if (!offer.capacity)
        offer = claim_offer(arena, claim);
    return footprint_of_offer(arena, &offer);
}

static struct resources *used_by(struct limits *self, const char *pool_name)
{
    LIST_EACH(pool, self->pools) {
        if (text_equal(pool->name, pool_name))
            return &pool->used;
    }
    LIST_PUSH(self->arena, self->pools, (struct pool_use){.name = pool_name});
    return &LIST_LAST(self->pools).used;
}

void limits_charge(struct limits *self, const char *pool_name, const struct footprint *footprint,
                   int64_t times)
{
    struct resources *used = used_by(self, pool_name);

    LIST_EACH(resource, footprint->resources) {
        int64_t total;

        if (__builtin_add_overflow(resources_get(used, resource->name), times * resource->amount,
                                   &total))
            total = INT64_MAX;
        resources_set(self->arena, used, resource->name, total);
    }
    self->nodes += times;
    self->price_microusd_per_hour += times * footprint->price_microusd_per_hour;
}

static bool is_capped(const struct policy *caps)
{
    return caps->max_nodes || caps->max_price_microusd_per_hour;
}

/* One that is only chosen for a replacement still counts, since that may be rolled back. */
static void charge_claim(const struct launcher *self, struct limits *limits,
                         const struct view_object *claim)
{
    const struct view_object *pool = claim ? claim_pool(self->view, claim) : NULL;
    const bool limited = pool && pool->pool->limits.count > 0;

    if (!claim || (!limited && !is_capped(&self->settings->supply.policy)) ||
        object_is_deleting(claim) || object_annotation(claim, MARK_DOOMED))
        return;
    const struct footprint footprint = footprint_of_claim(self, limits->arena, claim);
    limits_charge(limits, object_label(claim, LABEL_NODE_POOL), &footprint, 1);
}

/* Either a replacement's old nodes or its new ones will stay, so only the larger count. */
static void discount_overlap(const struct launcher *self, struct limits *limits,
                             const struct replacement *replacement)
{
    struct limits old = {.arena = limits->arena};
    struct limits added = {.arena = limits->arena};

    LIST_EACH(removal, replacement->removed)
        charge_claim(self, &old, view_find(self->view, KUBE_NODE_CLAIM, removal->claim));
    LIST_EACH(name, replacement->added)
        charge_claim(self, &added, view_find(self->view, KUBE_NODE_CLAIM, *name));

    limits->nodes -= MIN(old.nodes, added.nodes);
    limits->price_microusd_per_hour -=
        MIN(old.price_microusd_per_hour, added.price_microusd_per_hour);
    LIST_EACH(pool, old.pools) {
        struct resources *used = used_by(limits, pool->name);

        LIST_EACH(resource, pool->used) {
            const int64_t new_amount = resources_get(used_by(&added, pool->name), resource->name);

            resources_set(limits->arena, used, resource->name,
                          resources_get(used, resource->name) - MIN(resource->amount, new_amount));
        }
    }
}

struct limits *limits_measure(const struct launcher *self, struct arena *arena)
{
    struct limits *limits = ARENA_NEW(arena, struct limits, 1);
    const bool capped = is_capped(&self->settings->supply.policy);
    struct strings records = {0};

    *limits = (struct limits){.arena = arena, .caps = &self->settings->supply.policy};
    MAP_EACH(entry, view_objects(self->view, KUBE_NODE_CLAIM)) {
        const char *record = object_annotation(entry->value, MARK_REPLACEMENT);

        charge_claim(self, limits, entry->value);
        if (record && !strings_contain(&records, record)) {
            const struct replacement replacement = replacement_read(arena, entry->value);

            LIST_PUSH(arena, records, record);
            discount_overlap(self, limits, &replacement);
        }
    }
    MAP_EACH(entry, view_objects(self->view, KUBE_NODE)) {
        if (capped && !view_claim_of_node(self->view, entry->value) &&
            !view_is_leaving(self->view, entry->value)) {
            limits->nodes++;
            limits->price_microusd_per_hour += list_price_of(self, entry->value);
        }
    }
    return limits;
}

const char *limits_refuse(struct limits *self, const struct node_pool *pool,
                          const struct footprint *footprint)
{
    const struct resources *used = used_by(self, pool->meta.name);
    const int64_t most_price = self->caps->max_price_microusd_per_hour;

    LIST_EACH(limit, pool->limits) {
        const int64_t more = resources_get(&footprint->resources, limit->name);

        if (more > 0 && resources_get(used, limit->name) > limit->amount - more)
            return arena_printf(self->arena, "the pool's limit of %s",
                                resource_describe(self->arena, limit->name, limit->amount));
    }
    if (self->caps->max_nodes && self->nodes >= self->caps->max_nodes)
        return arena_printf(self->arena, "the cluster's cap of %" PRId64 " nodes",
                            self->caps->max_nodes);
    if (most_price &&
        self->price_microusd_per_hour > most_price - footprint->price_microusd_per_hour)
        return arena_printf(self->arena, "the cluster's cap of $%g an hour",
                            (double)most_price / 1e6);
    return NULL;
}

const char *limits_refuse_stored(const struct visit *visit)
{
    struct derived *derived = &visit->launcher->derived;
    const struct view_object *pool = claim_pool(visit->launcher->view, visit->claim);

    /* One that a deposed leader stored for a replacement is rolled back, for lack of the marks. */
    if (!pool || object_annotation(visit->claim, MARK_REPLACEMENT))
        return NULL;
    if (!derived->limits)
        derived->limits = limits_measure(visit->launcher, &derived->arena);
    const struct footprint own = footprint_of_claim(visit->launcher, &derived->arena, visit->claim);
    const char *pool_name = pool->ref.name;

    limits_charge(derived->limits, pool_name, &own, -1);
    const char *refusal = limits_refuse(derived->limits, pool->pool, &own);
    limits_charge(derived->limits, pool_name, &own, 1);
    return refusal;
}
