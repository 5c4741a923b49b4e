/* names.h - the topics and the cache key of one stream in one scope. Private to its two ends. */
#pragma once

#include "proto/bus.h"
#include "service/stream.h"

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
