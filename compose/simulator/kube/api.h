/* api.h - a modelled API server: the calls that Stowage makes, answered from the store.
 *
 * It keeps the rules that safety rests on: preconditions, the status subresource, finalizers,
 * graceful deletion and disruption budgets. It validates no schema, and a list is always one page.
 */
#pragma once

#include "http/message.h"
#include "simulator/kube/store.h"

enum api_verb {
    API_LIST,
    API_WATCH,
    API_GET,
    API_CREATE,
    API_REPLACE,
    API_PATCH,
    API_DELETE,
    API_EVICT,
};

struct api_call {
    enum api_verb verb;
    struct kube_ref ref;
    bool status; /* on that subresource */
    const struct doc *query;
    const struct doc *body;
};

/* False for a path that names no kind we know, or a body that is no JSON. */
MUST_USE bool api_read_call(struct arena *arena, const struct http_request *request,
                            struct api_call *call);

/* Any call but a watch. The reply is in the arena. */
struct http_reply api_serve(struct store *store, struct arena *arena, const struct api_call *call,
                            int64_t now_unix_ms);
struct http_reply api_refusal(struct arena *arena, int status, const char *message);
