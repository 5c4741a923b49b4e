/* names.h - the topics and the cache key of one stream in one scope. Private to its two ends. */
#pragma once

#include <endian.h>

#include "proto/bus.h"
#include "service/stream.h"

static const struct metric stream_current_gauge = {
    STREAM_CURRENT_METRIC, METRIC_GAUGE,
    "1 while this process publishes the stream, or has all of it and hears its publisher."};

/* In the cache a snapshot comes after its epoch and its sequence number, each 8 bytes with the most
 * significant first. That is no message of its own, so that a large snapshot need not be copied. */
struct stored_header {
    uint64_t epoch_be;
    uint64_t sequence_be;
};

struct stream_names {
    struct stream stream;
    const char *scope;
    const char *key;
    struct topic update; /* without a type, like the snapshot: only what is needed gets decoded */
    struct topic snapshot;
    struct topic heartbeat;
    struct topic resync;
};

static inline struct stream_names stream_names(struct arena *arena, const struct stream *stream,
                                               const char *scope)
{
    return (struct stream_names){
        .stream = *stream,
        .scope = arena_strdup(arena, scope),
        .key = cache_key(arena, scope, stream->name),
        .update = {stream->name, NULL},
        .snapshot = {arena_printf(arena, "%s" STREAM_SNAPSHOT, stream->name), NULL},
        .heartbeat = {arena_printf(arena, "%s" STREAM_HEARTBEAT, stream->name),
                      &stream_heartbeat_type},
        .resync = {arena_printf(arena, "%s" STREAM_RESYNC, stream->name), NULL},
    };
}
