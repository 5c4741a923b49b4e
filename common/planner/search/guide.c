#include "planner/search/guide.h"

#include <math.h>

#include "base/map.h"
#include "planner/bound/lp.h"

enum {
    SITES_PRICED_MAX = 32
};

/* No resource is quite free, or nothing would stop a search from squandering it. */
static const double least_share_of_price = 0.005;

/* Classes that the same offerings take, and that ask for the same kinds of resource. */
struct blend {
    struct indexes classes;
    int32_t tier;
    bool has_tied_classes;
    double load[DIMENSIONS_MAX];
    double nodes_needed;
    double unit_price[DIMENSIONS_MAX];
    double node_price;
    double node_count;
    double cost;
};

struct estimator {
    const struct problem *problem;
    struct guide *guide;
    struct arena scratch;
    double *nodes_for_rule;
    double least_price[DIMENSIONS_MAX];
};

static int32_t tier_of(const struct pod_class *class)
{
    int32_t tier = NONE;
    LIST_EACH(cell, class->cells)
        tier = MAX(tier, cell->tier);
    return tier;
}

static bool limits_itself(const struct rule *rule, const struct link *link)
{
    return rule->kind != RULE_TOGETHER && link->carries && link->matches;
}

/* The nodes that the class's tightest rule needs, and how many of its pods each of those may hold.
 */
static double nodes_needed(const struct estimator *estimator, const struct pod_class *class,
                           int32_t *limit)
{
    double most = 0;

    LIST_EACH(link, class->host_links) {
        const struct rule *rule = &estimator->problem->rules.items[link->rule];
        if (limits_itself(rule, link) && estimator->nodes_for_rule[link->rule] > most) {
            most = estimator->nodes_for_rule[link->rule];
            *limit = rule->limit;
        }
    }
    return most;
}

static void count_nodes_for_rules(struct estimator *estimator)
{
    const struct problem *problem = estimator->problem;

    estimator->nodes_for_rule = ARENA_NEW(&estimator->scratch, double, problem->rules.count);
    LIST_EACH(class, problem->classes) {
        LIST_EACH(link, class->host_links) {
            const struct rule *rule = &problem->rules.items[link->rule];
            if (limits_itself(rule, link))
                estimator->nodes_for_rule[link->rule] +=
                    (double)class->demand / MAX(rule->limit, 1);
        }
    }
}

static void find_least_prices(struct estimator *estimator)
{
    const struct problem *problem = estimator->problem;

    for (int32_t d = 0; d < problem->dimension_count; d++) {
        double least = INFINITY;
        for (int32_t i = 0; i < problem->offering_count; i++) {
            const struct host *host = &problem->hosts.items[i];
            least = MIN(least, (double)host->cost / (double)MAX(host->room.of[d], 1));
        }
        if (!isfinite(least))
            least = 1e9 / (double)MAX(problem->dimensions[d].total, 1);
        estimator->least_price[d] = least * least_share_of_price;
    }
}

static void add_to_blend(struct estimator *estimator, struct map *blends, int32_t index)
{
    const struct problem *problem = estimator->problem;
    const struct pod_class *class = &problem->classes.items[index];
    uint64_t key[] = {(uintptr_t) class->admission, (uint64_t)tier_of(class), 0};
    int32_t limit = 1;

    /* A pod that asks for no CPU still belongs with the rest; one that asks for a GPU does not. */
    for (int32_t d = 0; d < problem->dimension_count; d++)
        key[2] |= (uint64_t)(class->size.of[d] > 0 && problem->hosts.items[0].room.of[d] == 0) << d;
    struct map_entry *entry = map_ensure(blends, key, sizeof key);
    if (!entry->value)
        entry->value = ARENA_NEW(&estimator->scratch, struct blend, 1);
    struct blend *blend = entry->value;

    blend->tier = tier_of(class);
    blend->has_tied_classes |= class_is_tied_to_cells(class);
    LIST_PUSH(&estimator->scratch, blend->classes, index);
    for (int32_t d = 0; d < problem->dimension_count; d++)
        blend->load[d] += (double)class->size.of[d] * class->demand;
    double needed = nodes_needed(estimator, class, &limit);
    blend->nodes_needed = MAX(blend->nodes_needed, needed);
}

static bool serves(const struct problem *problem, const struct blend *blend, int32_t index)
{
    if (problem->hosts.items[index].tier != blend->tier ||
        !class_wants(&problem->classes.items[blend->classes.items[0]], index))
        return false;
    for (int32_t d = 0; d < problem->dimension_count; d++) {
        if (blend->load[d] > 0 && problem->hosts.items[index].room.of[d] == 0)
            return false;
    }
    return true;
}

/* With the offerings of one site, or of all for NONE. */
static void price_blend(const struct problem *problem, struct blend *blend, int32_t site,
                        struct effort *effort)
{
    SCOPED(lp_free) struct lp *lp = lp_new();
    int32_t dimension_count = problem->dimension_count;
    double scale = (double)problem->hosts.items[0].cost;
    int32_t column_count = 0;

    for (int32_t d = 0; d < dimension_count; d++)
        lp_add_row(lp, blend->load[d] > 0 ? 1e3 : 0);
    lp_add_row(lp, blend->nodes_needed);
    for (int32_t i = 0; i < problem->offering_count; i++) {
        const struct host *host = &problem->hosts.items[i];
        if (!serves(problem, blend, i) || (site != NONE && host->site != site))
            continue;
        column_count = lp_add_column(lp, (double)host->cost / scale, LP_UNBOUNDED) + 1;
        for (int32_t d = 0; d < dimension_count; d++)
            lp_put(lp, d, blend->load[d] > 0 ? 1e3 * (double)host->room.of[d] / blend->load[d] : 0);
        lp_put(lp, dimension_count, 1);
    }
    if (!lp_solve(lp, effort))
        return;
    for (int32_t d = 0; d < dimension_count; d++)
        blend->unit_price[d] =
            blend->load[d] > 0 ? lp_duals(lp)[d] * scale * 1e3 / blend->load[d] : 0;
    blend->cost = lp_objective(lp);
    blend->node_price = lp_duals(lp)[dimension_count] * scale;
    for (int32_t column = 0; column < column_count; column++)
        blend->node_count += lp_values(lp)[column];
}

static double worth(const struct estimator *estimator, const struct blend *blend,
                    const struct amounts *amounts)
{
    double value = 0;
    for (int32_t d = 0; d < estimator->problem->dimension_count; d++)
        value += MAX(blend->unit_price[d], estimator->least_price[d]) * (double)amounts->of[d];
    return value;
}

/* Such a pod cannot be the first on a node. */
static bool needs_a_leader(const struct problem *problem, const struct pod_class *class)
{
    LIST_EACH(link, class->host_links) {
        if (problem->rules.items[link->rule].kind == RULE_TOGETHER && !link->matches)
            return true;
    }
    return false;
}

static void apply_prices(struct estimator *estimator, const struct blend *blend)
{
    const struct problem *problem = estimator->problem;
    struct guide *guide = estimator->guide;
    double node_count = MAX(blend->node_count, 1);
    double node_value = blend->node_price + 1;

    for (int32_t d = 0; d < problem->dimension_count; d++) {
        node_value += blend->unit_price[d] * blend->load[d] / node_count;
        guide->unit_value[d] += (float)(blend->unit_price[d] * blend->load[d] /
                                        (double)MAX(problem->dimensions[d].total, 1));
    }
    LIST_EACH(index, blend->classes) {
        const struct pod_class *class = &problem->classes.items[*index];
        int32_t limit = 1;
        double pressure = nodes_needed(estimator, class, &limit) / node_count;
        double value = worth(estimator, blend, &class->size) +
                       blend->node_price * pow(MIN(pressure, 1), 4) / limit;
        guide->class_value[*index] = (float)MAX(value, 1);
        guide->class_hardness[*index] =
            needs_a_leader(problem, class)
                ? 0
                : (float)(value * (1 + pressure) +
                          (node_count > 2 ? node_value * pressure * pressure : 0));
    }
    for (int32_t i = 0; i < problem->offering_count; i++) {
        const struct host *host = &problem->hosts.items[i];
        double value = blend->node_price;
        for (int32_t d = 0; d < problem->dimension_count; d++)
            value += blend->unit_price[d] * (double)host->room.of[d];
        if (serves(problem, blend, i))
            guide->offering_merit[i] =
                MAX(guide->offering_merit[i], (float)(value / (double)host->cost));
    }
}

/* How many times dearer the blend would be in each site alone. False if it makes no odds. */
static bool price_sites(const struct problem *problem, const struct blend *blend,
                        struct effort *effort, double *premiums)
{
    bool differ = false;

    for (int32_t site = 0; site < problem->site_count; site++) {
        struct blend alone = *blend;
        alone.cost = INFINITY;
        price_blend(problem, &alone, site, effort);
        premiums[site] = alone.cost / blend->cost;
        differ |= isfinite(premiums[site]) && premiums[site] > 1.01;
    }
    return differ;
}

/* A pod that its spread holds in a dear zone is worth more there. Otherwise pods that could go
 * anywhere would seem as good a use of a node in that zone. */
static void add_premiums(struct arena *arena, struct estimator *estimator,
                         const struct blend *blend, struct effort *effort)
{
    const struct problem *problem = estimator->problem;
    double premiums[SITES_PRICED_MAX];

    if (!blend->has_tied_classes || problem->site_count > SITES_PRICED_MAX || blend->cost <= 0 ||
        !price_sites(problem, blend, effort, premiums))
        return;
    LIST_EACH(index, blend->classes) {
        const struct pod_class *class = &problem->classes.items[*index];
        if (!class_is_tied_to_cells(class))
            continue;
        float *of_site = estimator->guide->site_premium[*index] =
            ARENA_NEW(arena, float, (size_t)problem->site_count);
        for (int32_t site = 0; site < problem->site_count; site++) {
            double least = INFINITY;
            for (int32_t other = 0; other < problem->site_count; other++)
                least = class->cell_of_site[other] == class->cell_of_site[site]
                            ? MIN(least, premiums[other])
                            : least;
            of_site[site] = isfinite(least) ? (float)least : 1;
            estimator->guide->sites_differ |= of_site[site] > 1.01F;
        }
    }
}

void guide_estimate(struct arena *arena, const struct problem *problem, struct effort *effort,
                    struct guide *guide)
{
    struct estimator estimator = {.problem = problem, .guide = guide};
    SCOPED(map_release) struct map blends = {0};

    *guide = (struct guide){
        .class_value = ARENA_NEW(arena, float, problem->classes.count),
        .site_premium = ARENA_NEW(arena, float *, problem->classes.count),
        .class_hardness = ARENA_NEW(arena, float, problem->classes.count),
        .offering_merit = ARENA_NEW(arena, float, (size_t)problem->offering_count),
    };
    count_nodes_for_rules(&estimator);
    find_least_prices(&estimator);
    for (size_t i = 0; i < problem->classes.count; i++) {
        if (problem->classes.items[i].cells.count > 0)
            add_to_blend(&estimator, &blends, (int32_t)i);
    }
    MAP_EACH(entry, &blends) {
        price_blend(problem, entry->value, NONE, effort);
        add_premiums(arena, &estimator, entry->value, effort);
        apply_prices(&estimator, entry->value);
    }
    for (int32_t d = 0; d < problem->dimension_count; d++)
        guide->unit_value[d] = MAX(guide->unit_value[d], (float)estimator.least_price[d]);
    for (int32_t i = 0; i < problem->offering_count; i++)
        guide->offering_merit[i] = MAX(guide->offering_merit[i], 0.3F);
    arena_release(&estimator.scratch);
}
