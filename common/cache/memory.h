/* memory.h - the cache's commands answered from memory, as Redis would, for a virtual clock. */
#pragma once

#include "base/map.h"
#include "cache/command.h"

/* A zeroed one is empty. */
struct memory_cache {
    struct map items;
};

/* The reply lives in the arena. */
struct cache_reply memory_cache_run(struct memory_cache *cache, const struct cache_command *command,
                                    int64_t now_ms, struct arena *arena);
/* Frees everything, and leaves it ready for use again. */
void memory_cache_flush(struct memory_cache *cache);
