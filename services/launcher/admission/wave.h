/* wave.h - admits the first steps of a series of replacements, to be carried out as one.
 *
 * A wave takes as many steps as the budgets have room for, and at least one. Nodes that later steps
 * would remove are held meanwhile, so that no evicted pod lands there only to be evicted again. The
 * rest of the series is dropped: the solver plans afresh once the wave is over.
 */
#pragma once

#include "launcher/state.h"
#include "proto/plan.h"

/* Returns why nothing was admitted, or NULL. */
const char *wave_admit(struct launcher *self, const struct plan_proposal *proposal,
                       struct turn *turn);
