/* proposal.h - a plan of a captured cluster, in the launcher's terms. No I/O. */
#pragma once

#include "planner/plan.h"
#include "proto/plan.h"

/* Its launches, and its holds on nodes that are on their way. The nonce makes its id and the names
 * of its claims. It points into the arena and at what the plan points at. */
struct plan_proposal proposal_from_plan(struct arena *arena, const struct plan *plan,
                                        const struct supply *supply, uint64_t nonce);

struct plan_report report_from_plan(struct arena *arena, const struct plan *plan);
