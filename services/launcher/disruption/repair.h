/* repair.h - the leader replaces nodes that have been unhealthy for long, without a drain's wait.
 *
 * When many of a pool's nodes are unhealthy at once the cause is hardly theirs, and none is
 * touched.
 */
#pragma once

#include "launcher/disruption/budget.h"

void repair_nodes(struct launcher *self, const struct censuses *censuses, struct turn *turn);
