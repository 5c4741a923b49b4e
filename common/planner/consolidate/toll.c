#include "planner/consolidate/toll.h"

/* What keeping a drifted or expired node is taken to cost: more than anything that could replace
 * it. */
static const int64_t must_go_cost = INT64_C(100000) * 1000000 * COST_PER_MICROUSD;

const struct disruption_price default_disruption_price = {
    .horizon_ms = INT64_C(12) * 3600 * 1000,
    .overlap_ms = INT64_C(10) * 60 * 1000,
    .eviction_microusd = 5000,
    .min_saving_share = 0.02,
};

static const struct disruption_price *price_in(const struct plan_settings *settings)
{
    return settings->disruption ? settings->disruption : &default_disruption_price;
}

static double horizon_ms(const struct disruption_price *price)
{
    return (double)MAX(price->horizon_ms, 1);
}

double toll_of_node(const struct plan_settings *settings, const struct node_charge *charge)
{
    const struct disruption_price *price = price_in(settings);
    return (double)charge->cost_microusd_per_hour *
           (price->min_saving_share + (double)price->overlap_ms / horizon_ms(price));
}

double toll_of_eviction(const struct plan_settings *settings, const struct pod *pod)
{
    const struct disruption_price *price = price_in(settings);
    /* 1 for an ordinary pod; more for a high priority or deletion cost, and never above 10. */
    double weight = 1 + pod->shape->deletion_cost / 0x1p27 + pod->shape->priority / 0x1p25;

    return MIN(MAX(weight, 0), 10) * (double)price->eviction_microusd * 3600e3 / horizon_ms(price);
}

static int64_t keeping_cost(const struct problem *problem, const struct host *host,
                            const struct plan_settings *settings, struct tolls tolls)
{
    int64_t cost = host->charge->cost_microusd_per_hour * COST_PER_MICROUSD;
    int64_t moves = (int64_t)host->staying.count;

    if (host->node->must_go)
        return must_go_cost;
    if (moves == 0 || tolls.merging)
        return cost + 1; /* as for a new node, so that fewer nodes win a tie */
    cost -= moves * (1 + tolls.cost_per_move);
    if (host->appraisal->any_saving)
        return cost - COST_PER_MICROUSD / 2;
    double toll = toll_of_node(settings, host->charge);
    LIST_EACH(pod, host->staying)
        toll += toll_of_eviction(settings, problem->cluster->pods.items[*pod]);
    return cost - (int64_t)(toll * COST_PER_MICROUSD);
}

void tolls_levy(struct problem *problem, const struct plan_settings *settings, struct tolls tolls)
{
    for (size_t i = (size_t)problem->offering_count; i < problem->hosts.count; i++) {
        struct host *host = &problem->hosts.items[i];
        if (tolls.merging && !settings->merge_equal_price && !host->appraisal->merge_equal_price)
            host->removable = false;
        host->cost = host->removable ? keeping_cost(problem, host, settings, tolls) : 0;
    }
}
