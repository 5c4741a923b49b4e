/* provisioning.h - when to plan for one cluster's waiting pods, and asking until it has happened.
 *
 * After a proposal it waits for the view to show the claims, since a plan made without them would
 * buy for the same pods again. If they do not come, it plans afresh. Pods that a plan leaves
 * waiting are planned again whenever something changes, and now and then regardless.
 */
#pragma once

#include "solver/tenant.h"

struct provisioning *provisioning_new(struct tenant *tenant);
void provisioning_stop(struct provisioning *self, struct turn *turn);
void provisioning_free(struct provisioning *self);

void provisioning_note_change(struct provisioning *self, const struct view_change *change,
                              int64_t now_ms);

/* Call at the end of every turn. It asks for the wakes that it needs. */
bool provisioning_is_due(struct provisioning *self, struct turn *turn);
void provisioning_solve(struct provisioning *self, struct turn *turn);
bool provisioning_is_solving(const struct provisioning *self);
/* Whether new claims are to be expected soon, which would make any other plan stale. */
bool provisioning_is_busy(const struct provisioning *self);
