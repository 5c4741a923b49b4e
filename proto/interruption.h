/* interruption.h - news that the cloud is taking a node. The scope is the cluster. */
#pragma once

#include "proto/proto.h"

/* Sent once the mark is stored. Services act on the mark, so nothing depends on this arriving. */
#define NODE_DOOMED_FIELDS(X, M)                                                                   \
    X(M, 1, str, instance_id)                                                                      \
    X(M, 2, str, claim) /* NULL for a node that has none */                                        \
    X(M, 3, str, node)  /* NULL until it has joined */                                             \
    X(M, 4, str, cause)                                                                            \
    X(M, 5, i64, deadline_unix_ms) /* 0 when AWS named none */
PROTO_MESSAGE(node_doomed, NODE_DOOMED_FIELDS);
PROTO_TOPIC(topic_node_doomed, "node.doomed", node_doomed);
