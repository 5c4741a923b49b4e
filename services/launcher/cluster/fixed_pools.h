/* fixed_pools.h - the leader keeps each pool that has `replicas` at that size, whatever the pods.
 *
 * It shrinks by the nodes that are cheapest to lose. A node that must go is replaced one at a time,
 * new node first, if the pool's limit on nodes and its budgets allow.
 */
#pragma once

#include "launcher/disruption/budget.h"

void fixed_pools_reconcile(struct launcher *self, const struct censuses *censuses,
                           struct turn *turn);
