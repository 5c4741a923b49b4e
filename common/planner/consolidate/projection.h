/* projection.h - the cluster as a draft leaves it, as if that had already come about. */
#pragma once

#include "planner/outcome/draft.h"

struct projection {
    struct cluster cluster; /* its pods are the draft's, at the same indexes */
    struct supply supply;
};

/* New nodes are running, removed ones are gone, and so are the pods that have no place. */
void projection_after(struct arena *arena, const struct draft *draft,
                      struct projection *projection);

/* Removed nodes are leaving, and new ones not yet thought of: whatever the draft moves is pending.
 */
void projection_before(struct arena *arena, const struct draft *draft,
                       struct projection *projection);
