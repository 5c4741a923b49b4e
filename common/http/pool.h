/* pool.h - many HTTP exchanges at once on one thread, each through its peer's gateway.
 *
 * A request's time-out covers its wait for credentials, for a rate limit and for a connection.
 */
#pragma once

#include "base/wait.h"
#include "http/gateway.h"

/* Called from http_pool_pump only. They may start and cancel requests. */
struct http_listener {
    void (*data)(void *context, uint64_t id, const struct http_reply *part);
    void (*done)(void *context, uint64_t id, const struct http_request *request,
                 const struct http_reply *reply, int64_t elapsed_ms);
    void *context;
};

/* The gateways, which may be NULL, must outlast it. */
struct http_pool *http_pool_new(const struct gateways *gateways, struct http_listener listener);
void http_pool_free(struct http_pool *pool);

void http_pool_start(struct http_pool *pool, uint64_t id, const struct http_request *request);
void http_pool_cancel(struct http_pool *pool, uint64_t id);
bool http_pool_is_idle(const struct http_pool *pool);

/* Does what can be done without waiting. */
void http_pool_pump(struct http_pool *pool);
/* Sleeps until the pool, or anything in the set, needs attention. */
void http_pool_sleep(struct http_pool *pool, struct wait_set *set);
