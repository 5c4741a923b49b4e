/* candidates.h - keeps a search for replacements to the nodes that a launcher would remove now. */
#pragma once

#include "model/cluster.h"

/* Pins the nodes named in `spared`, those whose budgets are shut, and, unless it is only for show,
 * those that have no claim. The cluster must be one that was assembled for this search. */
void candidates_restrict(struct cluster *cluster, const struct strings *spared, bool for_show);
