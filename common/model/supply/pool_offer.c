/* pool_offer.c - the options of one pool.
 *
 * An option's labels are four layers, none of them copied: its place (zone and capacity type), its
 * custom labels, the pool's, and the instance type's. Requirements are tested once for each type
 * and once for each place, rather than for each offering.
 */
#include "base/text.h"
#include "model/names.h"
#include "model/supply/builder.h"

struct place {
    const char *zone;
    const char *capacity_type;
    struct labels labels;
    bool allowed;
};

struct pool_offer {
    struct builder *builder;
    const struct tariff *tariff;
    const struct node_pool *pool;
    struct labels labels;
    struct label_choices choices;
    struct requirements on_type; /* the pool's requirements and well-known labels, in two parts */
    struct requirements on_place;
    LIST(struct place) places;
    size_t types_matched;
    size_t types_usable;
};

static bool is_place_key(const char *key)
{
    static const char *const keys[] = {
        LABEL_ZONE,           LABEL_ZONE_ID,          LABEL_CAPACITY_TYPE,
        LABEL_RESERVATION_ID, LABEL_RESERVATION_TYPE, LABEL_RESERVATION_INTERRUPTIBLE,
    };
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        if (text_equal(key, keys[i]))
            return true;
    return false;
}

static void require(struct pool_offer *offer, struct requirement requirement)
{
    struct requirements *part = is_place_key(requirement.key) ? &offer->on_place : &offer->on_type;
    LIST_PUSH(offer->builder->arena, *part, requirement);
}

static void gather_requirements(struct pool_offer *offer)
{
    struct arena *arena = offer->builder->arena;
    LIST_EACH(requirement, offer->pool->requirements)
        if (label_is_well_known(requirement->key) ||
            labels_get(&offer->pool->labels, requirement->key))
            require(offer, *requirement);
    LIST_EACH(label, offer->pool->labels) {
        struct requirement equal = {.key = label_canonical(label->key), .op = REQUIREMENT_IN};
        LIST_PUSH(arena, equal.values, label->value);
        if (label_is_well_known(equal.key))
            require(offer, equal);
        else
            labels_set(arena, &offer->labels, label->key, label->value);
    }
}

static const char *tenancy(const struct pool_offer *offer)
{
    LIST_EACH(requirement, offer->on_type)
        if (text_equal(requirement->key, LABEL_INSTANCE_TENANCY) &&
            !requirement_holds(requirement, "default"))
            return "dedicated";
    return "default";
}

static const char *windows_build(const struct node_class *class)
{
    switch (class ? class->ami_family : AMI_AL2023) {
    case AMI_WINDOWS_2019:
        return "10.0.17763";
    case AMI_WINDOWS_2022:
        return "10.0.20348";
    case AMI_WINDOWS_2025:
        return "10.0.26100";
    default:
        return NULL;
    }
}

static void add_pool_labels(struct pool_offer *offer)
{
    const char *build = windows_build(offer->tariff->node_class);
    const struct label all[] = {
        {LABEL_NODE_POOL, offer->pool->meta.name},
        {LABEL_NODE_CLASS, offer->pool->node_class_name},
        {LABEL_REGISTERED, "true"},
        {LABEL_INITIALIZED, "true"},
        {LABEL_REGION, offer->builder->inputs->catalog->region},
        {LABEL_OS, build ? "windows" : "linux"},
        {LABEL_WINDOWS_BUILD, build},
        {LABEL_INSTANCE_TENANCY, tenancy(offer)},
    };
    for (size_t i = 0; i < ARRAY_COUNT(all); i++)
        if (all[i].value)
            labels_set(offer->builder->arena, &offer->labels, all[i].key, all[i].value);
}

static struct place make_place(const struct pool_offer *offer, const char *zone,
                               const char *capacity_type)
{
    struct arena *arena = offer->builder->arena;
    const struct node_class *class = offer->tariff->node_class;
    const char *zone_id = catalog_zone_id(offer->builder->inputs->catalog, zone);
    struct place place = {zone, capacity_type, .allowed = !class || !class->status.subnets.count};

    for (size_t i = 0; class && i < class->status.subnets.count; i++) {
        if (text_equal(class->status.subnets.items[i].zone, zone)) {
            place.allowed = true;
            zone_id = text_or(class->status.subnets.items[i].zone_id, zone_id);
        }
    }
    labels_set(arena, &place.labels, LABEL_ZONE, zone);
    labels_set(arena, &place.labels, LABEL_CAPACITY_TYPE, capacity_type);
    if (zone_id)
        labels_set(arena, &place.labels, LABEL_ZONE_ID, zone_id);
    return place;
}

static const struct place *place_of(struct pool_offer *offer, const struct offering *offering)
{
    LIST_EACH(place, offer->places)
        if (*place->capacity_type == *offering->capacity_type &&
            text_equal(place->zone, offering->zone))
            return place;
    struct place place = make_place(offer, offering->zone, offering->capacity_type);
    place.allowed &= requirements_match(&offer->on_place, &place.labels);
    LIST_PUSH(offer->builder->arena, offer->places, place);
    return &LIST_LAST(offer->places);
}

static bool has_image(const struct node_class *class, const struct labels *labels)
{
    if (!class)
        return true;
    if (ami_family_is_windows(class->ami_family) &&
        !text_equal(labels_get(labels, LABEL_ARCH), "amd64"))
        return false;
    LIST_EACH(image, class->status.images)
        if (requirements_match(&image->requirements, labels))
            return true;
    return class->status.images.count == 0;
}

/* NULL when the kubelet's reservations leave nothing of the type. */
static struct machine *make_machine(const struct pool_offer *offer,
                                    const struct instance_type *type)
{
    struct builder *builder = offer->builder;
    const struct node_pool *pool = offer->pool;
    int64_t seen = learned_sizes_find(&builder->learned, type->name, pool->node_class_name);
    struct node_size size = node_size_estimate(builder->arena, type, offer->tariff->node_class,
                                               &builder->inputs->sizing, seen);
    struct machine machine = {
        .pool = pool,
        .node_class = offer->tariff->node_class,
        .type = type,
        .pool_name = pool->meta.name,
        .type_name = type->name,
        .weight = pool->weight,
        .taints = pool->taints,
        .capacity = size.capacity,
        .allocatable = size.allocatable,
        .attachment_limits = size.attachment_limits,
        .pool_requirements = &pool->requirements,
        .opt_in = offer->tariff->policy != POLICY_CHEAPEST && supply_type_is_opt_in(type) &&
                  !supply_requirements_opt_in(&offer->on_type, type),
    };
    return size.usable ? arena_copy(builder->arena, &machine, sizeof machine) : NULL;
}

static bool is_barred(const struct builder *builder, const struct launch_option *option)
{
    const struct bars *bars = &builder->inputs->bars;
    if (bars->count == 0)
        return false;
    const struct bar launch = {
        .type_name = option->machine->type_name,
        .zone = option->zone,
        .capacity_type = option->capacity_type,
        .quota_class = bar_quota_class(builder->arena, option->machine->type_name),
        .node_class = option->machine->pool->node_class_name,
    };
    return bars_cover(bars, &launch);
}

/* Each choice of custom labels, lying on the labels of the pool and the type. */
static const struct labels *stack_choices(const struct pool_offer *offer,
                                          const struct labels *machine_labels)
{
    struct arena *arena = offer->builder->arena;
    const struct labels *below = arena_copy(arena, machine_labels, sizeof *machine_labels);
    if (offer->choices.count == 1 && offer->choices.items[0].count == 0)
        return below;
    struct labels *stacked =
        arena_copy(arena, offer->choices.items, offer->choices.count * sizeof *stacked);
    for (size_t i = 0; i < offer->choices.count; i++)
        stacked[i].below = below;
    return stacked;
}

static void offer_type(struct pool_offer *offer, const struct instance_type *type)
{
    struct builder *builder = offer->builder;
    struct labels labels = offer->labels;

    labels.below = &type->labels;
    if (!requirements_match(&offer->on_type, &labels))
        return;
    offer->types_matched++;
    const struct machine *machine =
        has_image(offer->tariff->node_class, &labels) ? make_machine(offer, type) : NULL;
    if (!machine)
        return;
    offer->types_usable++;

    const struct labels *choices = stack_choices(offer, &labels);
    for (size_t i = 0; i < type->offering_count; i++) {
        const struct offering *offering = &type->offerings[i];
        const struct place *place = place_of(offer, offering);
        if (!place->allowed)
            continue;
        struct launch_option option = {
            .machine = machine,
            .zone = place->zone,
            .capacity_type = place->capacity_type,
            .offering = offering,
            .labels = place->labels,
            .charge = builder_charge(builder, offer->tariff, offering, &machine->capacity),
        };
        option.barred = is_barred(builder, &option);
        for (size_t choice = 0; choice < offer->choices.count; choice++) {
            option.labels.below = &choices[choice];
            LIST_PUSH(builder->arena, builder->supply->options, option);
        }
    }
}

static const char *describe_all(struct arena *arena, const struct requirements *requirements)
{
    struct strings parts = {0};
    LIST_EACH(requirement, *requirements)
        LIST_PUSH(arena, parts, requirement_describe(arena, requirement));
    return strings_join(arena, &parts, ", ");
}

/* The first requirement that leaves no type, together with those before it. */
static const char *narrowest(const struct pool_offer *offer)
{
    struct requirements first = offer->on_type;
    struct labels labels = offer->labels;
    bool matched = true;

    for (first.count = 0; matched && first.count < offer->on_type.count;) {
        first.count++;
        matched = false;
        LIST_EACH(type, offer->builder->inputs->catalog->types) {
            labels.below = &type->labels;
            matched = matched || requirements_match(&first, &labels);
        }
    }
    return first.count ? requirement_describe(offer->builder->arena, &LIST_LAST(first)) : "none";
}

static void explain_no_option(const struct pool_offer *offer)
{
    struct builder *builder = offer->builder;
    if (offer->types_matched == 0)
        builder_note(builder, offer->pool, "matches no instance type: none is left after %s",
                     narrowest(offer));
    else if (offer->types_usable == 0)
        builder_note(builder, offer->pool,
                     "has no type with an image and with room beyond the kubelet's reservations");
    else
        builder_note(builder, offer->pool, "has no offering in the zones of its subnets%s%s",
                     offer->on_place.count ? " with " : "",
                     describe_all(builder->arena, &offer->on_place));
}

/* Why the pool launches nothing, whatever its requirements; or NULL. */
static const char *why_closed(const struct builder *builder, const struct node_pool *pool)
{
    struct arena *arena = builder->arena;
    const char *class_name = text_or(pool->node_class_name, "");
    const struct node_class *class = cluster_find_node_class(builder->inputs->cluster, class_name);

    if (pool->foreign)
        return "has a node class that is no EC2NodeClass";
    if (pool->meta.deleting)
        return "is being deleted";
    if (pool->is_static)
        return "has a fixed number of replicas";
    if (pool->not_ready)
        return arena_printf(arena, "is not Ready: %s", pool->not_ready);
    if (class && class->status.not_ready)
        return arena_printf(arena, "has node class %s, which is not Ready: %s", class_name,
                            class->status.not_ready);
    if (builder->inputs->live && (!class || !class->status.ready || class->meta.deleting))
        return arena_printf(arena, "waits for node class %s to be Ready", class_name);
    return NULL;
}

void builder_offer_pool(struct builder *builder, const struct tariff *tariff)
{
    struct pool_offer offer = {.builder = builder, .tariff = tariff, .pool = tariff->pool};
    const char *closed = why_closed(builder, offer.pool);
    size_t before = builder->supply->options.count;

    if (closed) {
        builder_note(builder, offer.pool, "%s", closed);
        return;
    }
    gather_requirements(&offer);
    add_pool_labels(&offer);
    offer.choices = builder_custom_labels(builder, offer.pool);
    if (offer.choices.count == 0)
        return;
    LIST_EACH(type, builder->inputs->catalog->types)
        offer_type(&offer, type);
    if (builder->supply->options.count == before)
        explain_no_option(&offer);
}
