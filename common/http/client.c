#include "http/client.h"

#include "base/memory.h"
#include "http/pool.h"
#include "http/transfer.h"

struct http_client {
    struct http_pool *pool;
    struct arena *arena; /* of the call under way, as is the reply */
    struct http_reply *reply;
};

static void keep_reply(void *context, uint64_t id, const struct http_request *request,
                       const struct http_reply *reply, int64_t elapsed_ms)
{
    (void)id, (void)request, (void)elapsed_ms;
    struct http_client *client = context;
    *client->reply = http_reply_copy(client->arena, reply);
}

struct http_client *http_client_new(const struct gateways *gateways)
{
    struct http_client *client = HEAP_NEW(struct http_client, 1);
    client->pool =
        http_pool_new(gateways, (struct http_listener){.done = keep_reply, .context = client});
    return client;
}

void http_client_free(struct http_client *client)
{
    if (!client)
        return;
    http_pool_free(client->pool);
    free(client);
}

void http_client_call(struct http_client *client, const struct http_request *request,
                      struct arena *arena, struct http_reply *reply)
{
    SCOPED(wait_set_release) struct wait_set set = {0};
    struct http_request whole = *request;
    whole.streamed = false;
    client->arena = arena;
    client->reply = reply;
    http_pool_start(client->pool, 1, &whole);
    while (!http_pool_is_idle(client->pool)) {
        wait_set_reset(&set, INT64_MAX);
        http_pool_sleep(client->pool, &set);
        http_pool_pump(client->pool);
    }
}

void http_fetch(const struct http_request *request, const struct http_route *route,
                struct arena *arena, struct http_reply *reply)
{
    SCOPED(arena_release) struct arena scratch = {0};
    SCOPED(transfer_close) struct transfer transfer = {0};
    struct http_request whole = http_request_copy(&scratch, request);
    struct http_reply result = {0};
    if (transfer_open(&transfer, &whole, route ? route : &(struct http_route){0}, whole.timeout_ms,
                      &result.failure))
        result = transfer_reply(&transfer, curl_easy_perform(transfer.easy), &scratch);
    *reply = http_reply_copy(arena, &result);
}
