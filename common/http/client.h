/* client.h - blocking HTTP, for commands and for a gateway's `authenticate`. Never for a core.
 *
 * Replies live in the arena given. Every outcome, failures too, is in the reply. TLS is always
 * verified, redirects are not followed, and `streamed` is ignored.
 */
#pragma once

#include "http/gateway.h"

/* Keeps connections and credentials between calls. The gateways, which may be NULL, must outlast
 * it. One thread at a time. */
struct http_client *http_client_new(const struct gateways *gateways);
void http_client_free(struct http_client *client);

void http_client_call(struct http_client *client, const struct http_request *request,
                      struct arena *arena, struct http_reply *reply);

/* One exchange, from any thread. With a NULL route, `target` is the whole URL. */
void http_fetch(const struct http_request *request, const struct http_route *route,
                struct arena *arena, struct http_reply *reply);
