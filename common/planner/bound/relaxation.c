#include "planner/bound/relaxation.h"

#include <string.h>

#include "base/hash.h"
#include "base/map.h"

enum {
    /* Up to so many classes, each keeps its own limit. Beyond, only those of many pods do. */
    CLASSES_KEPT_APART = 400,
    NODES_NEEDED_TO_MATTER = 24,
    CLIQUES_MAX = 24,
};

/* A limit per node, over the pods that both carry and match a rule. */
struct limit {
    int32_t most;
    int32_t pods;
    int32_t class_count;
    int32_t clique;
};

struct audience {
    const struct admission *admission;
    const struct topology *topology; /* NULL for anywhere */
    int32_t domain;
};

struct builder {
    struct arena *arena;
    struct arena scratch;
    const struct problem *problem;
    const int32_t *counts;
    struct relaxation *relaxation;
    const struct guide *guide;
    struct limit *limits;            /* for each rule */
    int32_t *classes_of_rule;        /* how many it has to do with, of the rules over domains */
    LIST(struct audience) audiences; /* first the admissions, in order */
    struct map audience_numbers;
    struct map item_numbers;
    size_t words;
};

static struct limit *limit_of(const struct builder *builder, const struct link *link)
{
    const struct rule *rule = &builder->problem->rules.items[link->rule];
    return link->carries && link->matches && !rule->preferred && rule->kind != RULE_TOGETHER
               ? &builder->limits[link->rule]
               : NULL;
}

/* Pods that stay are never at fault, so a node that is over a limit raises it. */
static void allow_for_node(struct builder *builder, const struct host *host, int32_t *tally)
{
    for (int adding = 1; adding >= 0; adding--) {
        LIST_EACH(lot, host->evictees) {
            LIST_EACH(link, builder->problem->classes.items[lot->class].host_links) {
                struct limit *limit = limit_of(builder, link);
                tally[link->rule] = limit && adding ? tally[link->rule] + lot->count : 0;
                if (limit)
                    limit->most = MAX(limit->most, tally[link->rule]);
            }
        }
    }
}

static void find_limits(struct builder *builder)
{
    const struct problem *problem = builder->problem;
    int32_t *tally = ARENA_NEW(&builder->scratch, int32_t, problem->rules.count);

    builder->limits = ARENA_NEW(&builder->scratch, struct limit, problem->rules.count);
    for (size_t i = 0; i < problem->rules.count; i++)
        builder->limits[i] =
            (struct limit){.most = MAX(problem->rules.items[i].limit, 1), .clique = NONE};
    for (size_t i = 0; i < problem->classes.count; i++) {
        LIST_EACH(link, problem->classes.items[i].host_links) {
            struct limit *limit = builder->counts[i] > 0 ? limit_of(builder, link) : NULL;
            if (limit) {
                limit->pods += builder->counts[i];
                limit->class_count++;
            }
        }
    }
    LIST_EACH(host, problem->hosts) {
        if (host->removable)
            allow_for_node(builder, host, tally);
    }
}

/* The class as an item: with the least of its limits, and in the clique that needs the most nodes.
 */
static struct item item_of(struct builder *builder, size_t index)
{
    const struct pod_class *class = &builder->problem->classes.items[index];
    struct indexes *cliques = &builder->relaxation->clique_limits;
    struct item item = {class->size, builder->counts[index],  builder->counts[index],
                        NONE,        class->admission->index, builder->guide->class_value[index]};
    struct limit *shared = NULL;

    LIST_EACH(link, class->host_links) {
        struct limit *limit = limit_of(builder, link);
        if (!limit)
            continue;
        item.most = MIN(item.most, limit->most);
        if (limit->class_count > 1 &&
            (!shared || limit->pods / limit->most > shared->pods / shared->most))
            shared = limit;
    }
    if (shared && shared->clique == NONE && cliques->count < CLIQUES_MAX) {
        shared->clique = (int32_t)cliques->count;
        LIST_PUSH(builder->arena, *cliques, shared->most);
    }
    item.clique = shared ? shared->clique : NONE;
    return item;
}

static void merge_item(struct builder *builder, struct item item, size_t apart_as)
{
    struct relaxation *relaxation = builder->relaxation;
    uint64_t key =
        hash_number(hash_number((uint64_t)item.audience, (uint64_t)item.clique), apart_as);

    key = hash_bytes(key, item.size.of,
                     (size_t)builder->problem->dimension_count * sizeof item.size.of[0]);
    struct map_entry *entry = map_ensure(&builder->item_numbers, &key, sizeof key);
    if (!entry->value) {
        entry->value = arena_copy(&builder->scratch, &relaxation->items.count, sizeof(size_t));
        LIST_PUSH(
            builder->arena, relaxation->items,
            (struct item){.size = item.size, .clique = item.clique, .audience = item.audience});
    }
    struct item *merged = &relaxation->items.items[*(size_t *)entry->value];
    merged->count += item.count;
    merged->most += MIN(item.most, item.count);
    merged->guess += item.guess * item.count;
}

static int32_t audience_number(struct builder *builder, struct audience audience)
{
    const uint64_t key[] = {(uintptr_t)audience.admission, (uintptr_t)audience.topology,
                            (uint64_t)audience.domain};
    struct map_entry *entry = map_ensure(&builder->audience_numbers, key, sizeof key);

    if (!entry->value) {
        int32_t number = (int32_t)builder->audiences.count;
        entry->value = arena_copy(&builder->scratch, &number, sizeof number);
        LIST_PUSH(&builder->scratch, builder->audiences, audience);
    }
    return *(int32_t *)entry->value;
}

/* A required spread of the class over itself alone, none of whose pods is on a node yet; or NULL.
 */
static const struct rule *own_spread(const struct builder *builder, int32_t index)
{
    const struct pod_class *class = &builder->problem->classes.items[index];

    if (!builder->guide->sites_differ || class->pending.count != (size_t) class->count)
        return NULL;
    LIST_EACH(link, class->domain_links) {
        const struct rule *rule = &builder->problem->rules.items[link->rule];
        if (rule->kind == RULE_SPREAD && !rule->preferred && !rule->floor_is_zero &&
            link->carries && link->matches && builder->classes_of_rule[link->rule] == 1)
            return rule;
    }
    return NULL;
}

/* With n pods in z domains that differ by at most s, each domain has at least (n - (z - 1) s) / z.
 * Those become items of their own. Gives how many pods are left to go anywhere. */
static int32_t add_spread_items(struct builder *builder, int32_t index, struct item item,
                                size_t apart_as)
{
    const struct rule *rule = own_spread(builder, index);
    int32_t left = item.count;
    int64_t domains = 0;

    for (int32_t domain = 0; rule && domain < rule->topology->domain_count; domain++)
        domains += rule->eligible[domain];
    if (domains < 2)
        return left;
    item.count = (int32_t)(MAX(left - (domains - 1) * rule->limit + domains - 1, 0) / domains);
    for (int32_t domain = 0; item.count > 0 && domain < rule->topology->domain_count; domain++) {
        int32_t site = 0;
        while (rule->topology->domain_of_site[site] != domain)
            site++;
        item.audience = audience_number(
            builder, (struct audience){builder->problem->classes.items[index].admission,
                                       rule->topology, domain});
        item.guess = guide_value(builder->guide, index, site);
        if (rule->eligible[domain]) {
            merge_item(builder, item, apart_as);
            left -= item.count;
        }
    }
    return left;
}

static void add_items(struct builder *builder)
{
    const struct problem *problem = builder->problem;
    size_t class_count = 0;
    int64_t pod_count = 0;

    LIST_EACH(admission, problem->admissions)
        audience_number(builder, (struct audience){.admission = *admission});
    builder->classes_of_rule = ARENA_NEW(&builder->scratch, int32_t, problem->rules.count);
    for (size_t i = 0; i < problem->classes.count; i++) {
        class_count += builder->counts[i] > 0;
        pod_count += builder->counts[i];
        LIST_EACH(link, problem->classes.items[i].domain_links)
            builder->classes_of_rule[link->rule]++;
    }
    int64_t needed_to_matter =
        class_count <= CLASSES_KEPT_APART ? 2 : MAX(NODES_NEEDED_TO_MATTER, pod_count / 400);
    for (size_t i = 0; i < problem->classes.count; i++) {
        if (builder->counts[i] == 0)
            continue;
        struct item item = item_of(builder, i);
        bool apart =
            item.clique == NONE && (item.count + item.most - 1) / item.most >= needed_to_matter;
        item.count = add_spread_items(builder, (int32_t)i, item, apart ? i + 1 : 0);
        if (item.count > 0)
            merge_item(builder, item, apart ? i + 1 : 0);
    }
    builder->words = (builder->audiences.count + 63) / 64;
    map_release(&builder->audience_numbers);
    map_release(&builder->item_numbers);
}

static void set_bit(uint64_t *bits, int32_t index)
{
    bits[index / 64] |= UINT64_C(1) << (index % 64);
}

static struct node_type type_of(struct builder *builder, const struct host *source, bool by_cost)
{
    const struct problem *problem = builder->problem;
    const struct node_charge *charge = source->charge;
    uint64_t *takes = ARENA_NEW(builder->arena, uint64_t, builder->words);
    struct node_type type = {.room = source->room, .takes = takes};

    type.price =
        (double)(by_cost ? charge->cost_microusd_per_hour : charge->price_microusd_per_hour) *
        COST_PER_MICROUSD;
    LIST_EACH(audience, builder->audiences) {
        if ((audience->admission->of_source[source->source] & ADMISSION_ALLOWED) &&
            (!audience->topology ||
             audience->topology->domain_of_site[source->site] == audience->domain))
            set_bit(takes, (int32_t)(audience - builder->audiences.items));
    }
    for (size_t i = 0; source->removable && i < source->evictees.count; i++) {
        const struct pod_class *class = &problem->classes.items[source->evictees.items[i].class];
        amounts_add(problem, &type.room, &class->size, source->evictees.items[i].count);
        set_bit(takes, class->admission->index);
    }
    return type;
}

static bool is_as_good(const struct builder *builder, const struct node_type *a,
                       const struct node_type *b)
{
    for (size_t i = 0; i < builder->words; i++) {
        if (b->takes[i] & ~a->takes[i])
            return false;
    }
    return a->price <= b->price && amounts_fit(builder->problem, &b->room, &a->room);
}

/* Keeps the types that no other is as good as. */
static void offer_type(struct builder *builder, struct node_type type)
{
    struct relaxation *relaxation = builder->relaxation;
    uint64_t takes_any = 0;

    for (size_t i = 0; i < builder->words; i++)
        takes_any |= type.takes[i];
    for (size_t i = relaxation->types.count; takes_any && i-- > 0;) {
        if (is_as_good(builder, &relaxation->types.items[i], &type))
            return;
        if (is_as_good(builder, &type, &relaxation->types.items[i]))
            LIST_SWAP_REMOVE(relaxation->types, i);
    }
    if (takes_any)
        LIST_PUSH(builder->arena, relaxation->types, type);
}

static void pool_room(struct builder *builder, const struct node_type *node, int32_t *most)
{
    struct relaxation *relaxation = builder->relaxation;
    bool of_use = false;

    for (size_t i = 0; i < relaxation->items.count; i++) {
        int32_t copies = relaxation_copies(relaxation, node, i);
        most[i] = MIN(most[i] + copies, relaxation->items.items[i].count);
        of_use |= copies > 0;
    }
    if (of_use)
        amounts_add(builder->problem, &relaxation->spare.room, &node->room, 1);
    relaxation->fixed_price += node->price;
}

static int compare_types(const void *left, const void *right)
{
    const struct node_type *a = left, *b = right;
    return a->price != b->price ? COMPARE(a->price, b->price)
                                : memcmp(&a->room, &b->room, sizeof a->room);
}

void relaxation_build(struct arena *arena, const struct problem *problem, const struct guide *guide,
                      const int32_t *counts, bool by_cost, struct relaxation *relaxation)
{
    struct builder builder = {.arena = arena,
                              .problem = problem,
                              .counts = counts,
                              .relaxation = relaxation,
                              .guide = guide};

    *relaxation = (struct relaxation){.problem = problem};
    find_limits(&builder);
    add_items(&builder);

    int32_t *spare_most = ARENA_NEW(arena, int32_t, relaxation->items.count);
    relaxation->spare.most = spare_most;
    LIST_EACH(source, problem->sources) {
        struct node_type type = type_of(&builder, source, by_cost);
        if (source->option || source->removable)
            offer_type(&builder, type);
        else
            pool_room(&builder, &type, spare_most);
    }
    LIST_SORT(relaxation->types, compare_types);
    relaxation->has_free_type =
        relaxation->types.count > 0 && relaxation->types.items[0].price <= 0;
    arena_release(&builder.scratch);
}

int32_t relaxation_copies(const struct relaxation *relaxation, const struct node_type *type,
                          size_t index)
{
    const struct item *item = &relaxation->items.items[index];

    if (type->most)
        return type->most[index];
    if (!(type->takes[item->audience / 64] >> (item->audience % 64) & 1))
        return 0;
    int32_t most = item->clique == NONE
                       ? item->most
                       : MIN(item->most, relaxation->clique_limits.items[item->clique]);
    return amounts_copies(relaxation->problem, &item->size, &type->room, most);
}
