/* launcher.h - the core of stowage-launcher: the only part of Stowage that spends and destroys.
 *
 * It is a set of small reconcilers over the cluster's view. Each compares what is stored with what
 * should be, and makes at most one call; none remembers anything that it could not do without. So a
 * launcher can die at any point, and another carries on from the marks on claims and nodes.
 *
 *   admission/    the leader turns proposals into claims
 *   claim/        a claim's owner takes it from launch to termination
 *   disruption/   the leader decides which nodes go, and when
 *   cluster/      the leader's housekeeping: pool status, reports, leaked instances
 *   groups/       the leader grows and shrinks Auto Scaling groups
 *   node_class/   from an EC2NodeClass to launch templates
 *   io/           how all of them write
 */
#pragma once

#include "launcher/settings.h"
#include "service/core.h"

/* Its settings are a struct launcher_settings. */
extern const struct core_class launcher_core;
