/* empty.h - the leader removes nodes that run nothing but DaemonSets. It needs no plan for that. */
#pragma once

#include "launcher/disruption/budget.h"

void empty_nodes_remove(struct launcher *self, const struct censuses *censuses, struct turn *turn);
