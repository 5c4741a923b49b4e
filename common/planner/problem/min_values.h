/* min_values.h - whether a set of launch options is as varied as a pool's minValues demand. */
#pragma once

#include "planner/problem/problem.h"

struct variety {
    const struct requirements *requirements;
    struct strings *seen; /* for each requirement */
    struct arena arena;
};

bool machine_has_min_values(const struct machine *machine);

/* Whether one request to EC2 could name both: the same pool, zone and capacity type. */
bool options_are_alternatives(const struct launch_option *a, const struct launch_option *b);

void variety_init(struct variety *variety, const struct machine *machine);
void variety_release(struct variety *variety);
/* True when the option brought a value that was still needed. */
bool variety_add(struct variety *variety, const struct launch_option *option);
/* The first requirement that is not yet met, or NULL. */
const struct requirement *variety_lacking(const struct variety *variety);
