/* pools.h - the leader keeps each pool's status, conditions and metrics true. */
#pragma once

#include "launcher/disruption/budget.h"

void pools_reconcile(struct launcher *self, const struct censuses *censuses, struct turn *turn);
