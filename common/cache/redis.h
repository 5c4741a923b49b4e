/* redis.h - the cache's commands on a real Redis, from an event loop.
 *
 * It connects, logs in, follows Sentinel and reconnects by itself. Commands wait for the first try
 * to connect; afterwards, while there is no connection, they fail at once.
 */
#pragma once

#include "base/wait.h"
#include "cache/command.h"
#include "cache/url.h"

struct redis;

/* Called from redis_pump only. They may send commands. */
struct redis_listener {
    void (*done)(void *context, uint64_t id, const struct cache_reply *reply);
    /* Redis has been reached (`problem` is NULL), or lost for a reason not given just before. */
    void (*changed)(void *context, const char *problem);
    void *context;
};

/* The options must outlast it. With no servers in them, every command fails. */
MUST_USE bool redis_new(const struct redis_options *options, struct redis_listener listener,
                        struct redis **out, struct error *err);
void redis_free(struct redis *redis);

void redis_send(struct redis *redis, uint64_t id, const struct cache_command *command);
bool redis_is_up(const struct redis *redis);
bool redis_is_idle(const struct redis *redis);

void redis_pump(struct redis *redis);
void redis_watch(const struct redis *redis, struct wait_set *set);
