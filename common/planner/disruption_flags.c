#include "planner/disruption_flags.h"

#include <math.h>

#define MOST_EVICTION_DOLLARS 1000

bool disruption_flags_apply(struct disruption_flags *given, struct plan_settings *settings,
                            struct error *err)
{
    if (given->price.horizon_ms <= given->price.overlap_ms)
        return error_set(err, ERROR_INVALID, "--payback-horizon must be longer than --overlap");
    if (given->eviction_dollars > MOST_EVICTION_DOLLARS)
        return error_set(err, ERROR_INVALID, "--eviction-cost must be at most %d",
                         MOST_EVICTION_DOLLARS);
    if (given->min_saving_percent > 100)
        return error_set(err, ERROR_INVALID, "--min-saving is a percentage, from 0 to 100");
    given->price.eviction_microusd = llround(given->eviction_dollars * 1e6);
    given->price.min_saving_share = given->min_saving_percent / 100;
    settings->disruption = &given->price;
    return true;
}
