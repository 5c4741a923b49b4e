/* candidates.h - keeps a search for replacements to the nodes that a launcher would remove now. */
#pragma once

#include "model/cluster.h"

struct candidate_rules {
    struct strings spared;     /* nodes that are not to be removed this time */
    int64_t group_unneeded_ms; /* a group's node stays so long after its start, and its pods' */
    int64_t now_unix_ms;
};

/* Pins the nodes that the rules keep, those whose budgets are shut, and those that belong to
 * neither a claim nor a group. The cluster must be one that was assembled for this search. */
void candidates_restrict(struct cluster *cluster, const struct candidate_rules *rules);
