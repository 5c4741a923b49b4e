/* topics.h - every topic on the bus, for tools that read them all. */
#pragma once

#include "proto/proto.h"

/* The type of the topic's messages, a stream's own topics included. NULL when the topic is unknown
 * to this version, or has no payload. */
const struct proto_type *topic_type(const char *name);

/* The names of all topics that have a type. */
struct strings topic_names(struct arena *arena);
