#include "simulator/kube/watches.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/timestamp.h"

struct open_watch {
    struct exchange *exchange;
    enum kube_kind kind;
    int64_t ends_ms;
};

static void send_event(const struct watches *watches, const struct open_watch *watch,
                       const char *type, const char *json)
{
    SCOPED(buffer_release) struct buffer line = {0};
    buffer_printf(&line, "{\"type\":\"%s\",\"object\":", type);
    buffer_append_text(&line, json);
    buffer_append_text(&line, "}\n");
    exchange_send(watch->exchange,
                  watches->lag_ms(watches->context, watch->exchange->sender, watch->kind),
                  line.data, line.length);
}

static void close_watch(struct watches *watches, size_t index, const struct http_reply *reply)
{
    struct open_watch *watch = watches->open.items[index];
    LIST_SWAP_REMOVE(watches->open, index);
    exchange_finish(watch->exchange, 0, reply);
    free(watch);
}

static void changed(void *context, const struct version *before, const struct version *after)
{
    (void)before;
    (void)after;
    struct watches *watches = context;
    const struct version *change = LIST_LAST(watches->store->history);
    LIST_EACH(watch, watches->open)
        if ((*watch)->kind == change->kind)
            send_event(watches, *watch, change->change, change->json);
}

/* A watch ends with a bookmark, so that one of a quiet kind can go on without a new list. */
static void end_expired(void *context)
{
    struct watches *watches = context;
    SCOPED(arena_release) struct arena arena = {0};
    for (size_t i = watches->open.count; i-- > 0;) {
        const struct open_watch *watch = watches->open.items[i];
        if (watch->ends_ms > driver_now(watches->driver).ms)
            continue;
        send_event(watches, watch, "BOOKMARK",
                   arena_printf(&arena, "{\"metadata\":{\"resourceVersion\":\"%" PRId64 "\"}}",
                                watches->store->last_number));
        close_watch(watches, i, &(struct http_reply){.status = 200, .body = ""});
    }
}

void watches_start(struct watches *watches)
{
    store_observe(watches->store, (struct store_observer){changed, watches});
}

void watches_release(struct watches *watches)
{
    LIST_EACH(watch, watches->open)
        free(*watch);
    LIST_FREE(watches->open);
}

void watches_add(struct watches *watches, struct exchange *exchange, const struct api_call *call)
{
    const struct store *store = watches->store;
    struct open_watch *watch = HEAP_NEW(struct open_watch, 1);
    int64_t lasts_ms = doc_int_at(call->query, "timeoutSeconds", 1800) * SECOND_MS;
    *watch =
        (struct open_watch){exchange, call->ref.kind, driver_now(watches->driver).ms + lasts_ms};
    LIST_PUSH(NULL, watches->open, watch);

    int64_t missed = store->last_number - doc_int_at(call->query, "resourceVersion", 0);
    if (missed > (int64_t)store->history.count) {
        send_event(watches, watch, "ERROR",
                   "{\"kind\":\"Status\",\"code\":410,\"message\":\"too old resource version\"}");
        close_watch(watches, watches->open.count - 1,
                    &(struct http_reply){.status = 200, .body = ""});
        return;
    }
    for (; missed > 0; missed--) {
        const struct version *change = store->history.items[store->history.count - (size_t)missed];
        if (change->kind == watch->kind)
            send_event(watches, watch, change->change, change->json);
    }
    driver_at(watches->driver, watch->ends_ms, end_expired, watches);
}

void watches_break(struct watches *watches, const struct process *watcher)
{
    const struct http_reply reset = {.failure = {ERROR_UNKNOWN, "connection reset"}, .body = ""};
    for (size_t i = watches->open.count; i-- > 0;)
        if (!watcher || watches->open.items[i]->exchange->sender == watcher)
            close_watch(watches, i, &reset);
}
