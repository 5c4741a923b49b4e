/* reports.h - the leader tells people, through events, what solvers and readers could not use. */
#pragma once

#include "launcher/state.h"
#include "proto/plan.h"

void reports_refused_pods(struct launcher *self, const struct plan_report *report,
                          struct turn *turn);
void reports_kept_nodes(struct launcher *self, const struct plan_report *report, struct turn *turn);
void reports_bad_objects(struct launcher *self, struct turn *turn);
