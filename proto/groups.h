/* groups.h - a cluster's Auto Scaling groups, in shadow mode. The scope is the cluster. */
#pragma once

#include "proto/proto.h"

/* The ConfigMap that the launcher would keep if it were allowed to write. It is sent whole at every
 * refresh, which makes up for one that is lost. */
#define SEEN_GROUPS_FIELDS(X, M) X(M, 1, doc, config_map)
PROTO_MESSAGE(seen_groups, SEEN_GROUPS_FIELDS);
PROTO_TOPIC(topic_cluster_groups, "cluster.groups", seen_groups);
