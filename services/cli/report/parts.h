/* parts.h - the parts of a report's data that have files of their own. Private to this folder. */
#pragma once

#include "cli/occupancy.h"
#include "cli/report/report.h"

void report_put_namespaces(struct planning *planning, const struct occupancy *before,
                           struct doc *report);
