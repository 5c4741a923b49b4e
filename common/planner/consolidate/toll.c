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

/* 1 for an ordinary pod; more for a high priority or deletion cost, and never above 10. */
static double eviction_weight(const struct pod_shape *shape)
{
    double weight = 1 + shape->deletion_cost / 0x1p27 + shape->priority / 0x1p25;
    return MIN(MAX(weight, 0), 10);
}

static double toll_microusd_per_hour(const struct problem *problem, const struct host *host,
                                     const struct disruption_price *price)
{
    double cost = (double)host->charge->cost_microusd_per_hour;
    double horizon_hours = (double)MAX(price->horizon_ms, 1) / 3600e3;
    double once = cost * (double)price->overlap_ms / 3600e3;

    LIST_EACH(pod, host->staying)
        once += (double)price->eviction_microusd *
                eviction_weight(problem->cluster->pods.items[*pod]->shape);
    return once / horizon_hours + cost * price->min_saving_share;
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
    return cost -
           (int64_t)(toll_microusd_per_hour(problem, host,
                                            settings->disruption ? settings->disruption
                                                                 : &default_disruption_price) *
                     COST_PER_MICROUSD);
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
