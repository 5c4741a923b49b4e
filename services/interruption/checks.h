/* checks.h - the notices that no queue brings, for the instances of this cluster's claims. */
#pragma once

#include "interruption/notice.h"
#include "service/inquiry.h"
#include "view/view.h"

/* Failing status checks and scheduled events. For an inquiry's routine; into the turn's arena. */
MUST_USE bool check_instance_status(struct inquiry *inquiry, const struct view *view,
                                    struct notices *notices, struct turn *turn, struct error *err);

/* Instances in a capacity block that their node class reports as expiring. */
void check_capacity_blocks(struct arena *arena, const struct view *view, struct notices *notices);
