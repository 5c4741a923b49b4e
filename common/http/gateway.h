/* gateway.h - how a request gets its address, TLS settings and credentials.
 *
 * A core names only a peer and a path. The peer's gateway turns that into a route, using
 * credentials that it fetches with ordinary blocking code. A service runs that on a thread of its
 * own, ahead of expiry, while requests wait only if there are no valid credentials; a command runs
 * it in line.
 */
#pragma once

#include "http/message.h"

struct http_route {
    const char *url;
    struct http_headers headers; /* sent after the request's own */
    const char *ca_file;         /* with neither this nor ca_pem, the system's authorities */
    const char *ca_pem;
    const char *client_certificate_pem;
    const char *client_key_pem;
    const char *tls_server_name; /* the name to verify, when it is not the URL's */
    const char *proxy_url;       /* NULL: as the proxy variables say; "": none */
    const char *sigv4;           /* "aws:amz:REGION:SERVICE", to sign with the next two */
    const char *access_key_id;
    const char *secret_access_key;
};

struct credentials {
    struct arena arena;
    const void *secret;      /* the gateway's own structure, in the arena */
    int64_t renew_unix_ms;   /* when to fetch them again; 0 means never */
    int64_t expires_unix_ms; /* when they stop working; 0 means never */
};

struct gateway {
    void *context; /* read from two threads, so what `authenticate` reads must not change */

    /* May block for some seconds: reads files, runs a plugin, calls http_fetch. May be NULL. */
    bool (*authenticate)(const void *context, int64_t now_unix_ms, struct credentials *out,
                         struct error *err);
    /* Never blocks. A failure becomes the reply's. */
    bool (*route)(const void *context, const void *secret, const struct http_request *request,
                  struct arena *arena, struct http_route *route, struct error *err);
    /* Whether the reply says that the credentials are no longer good. NULL: any 401 does. The reply
     * is delivered all the same, and the next request waits for new ones. */
    bool (*rejects_credentials)(const struct http_reply *reply);
    /* Optional, for rate limits: how long to hold the request back. Asked once for each. */
    int64_t (*pace)(void *context, const struct http_request *request, int64_t now_ms);
    /* Optional: sees each reply. Like `pace`, it is never called from the other thread. */
    void (*observe)(void *context, const struct http_request *request,
                    const struct http_reply *reply, int64_t now_ms);
    /* May be NULL. */
    void (*destroy)(void *context);
};

/* By enum http_peer. An entry without `route` is absent; HTTP_PEER_URL needs none. */
struct gateways {
    struct gateway by_peer[HTTP_PEER_COUNT];
};

void gateways_release(struct gateways *gateways);
