#include "model/policy_flags.h"

#include <math.h>

#include "base/text.h"

static bool read_dollars(const char *flag, double dollars, int64_t *microusd, struct error *err)
{
    if (!(dollars >= 0 && dollars <= 1e9))
        return error_set(err, ERROR_INVALID, "--%s: %g is not a sum in dollars", flag, dollars);
    *microusd = (int64_t)ceil(dollars * 1e6 - 1e-3);
    return true;
}

bool policy_flags_apply(struct arena *arena, const struct policy_flags *given,
                        struct supply_inputs *inputs, struct error *err)
{
    struct policy *policy = &inputs->policy;

    (void)arena;
    if (given->sizing.vm_memory_overhead >= 1)
        return error_set(err, ERROR_INVALID,
                         "--vm-memory-overhead-percent: %g is not a share below 1, such as 0.075",
                         given->sizing.vm_memory_overhead);
    inputs->sizing = given->sizing;
    *policy = (struct policy){.max_nodes = given->max_nodes};
    return policy_kind_parse(text_or(given->policy, "balanced"), &policy->kind, err) &&
           read_dollars("node-fee", given->node_fee, &policy->node_fee_microusd_per_hour, err) &&
           read_dollars("max-cost-per-hour", given->max_cost, &policy->max_price_microusd_per_hour,
                        err);
}
