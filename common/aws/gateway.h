/* gateway.h - where an AWS request goes, when, and under which credentials.
 *
 * This is the shell's side of HTTP_PEER_AWS. It reads the AWS_* environment variables and the files
 * that they name, but opens no socket: when credentials must be fetched, it hands the shell a
 * request to send. The shell's loop is:
 *
 *     for each request not yet sent:  aws_gateway_route
 *     if aws_gateway_next_fetch:      send that; on its reply, aws_gateway_fetched and start again
 *     on each reply from AWS:         aws_gateway_observe
 */
#pragma once

#include "http/message.h"

struct aws_gateway;

/* What libcurl needs. Send the request's own method and body, the body with CURLOPT_POSTFIELDS.
 * libcurl 7.88 signs wrongly if a header is removed (as with "Expect:") or left empty. */
struct aws_route {
    const char *url;
    struct http_headers headers; /* the request's, and a session token */
    const char *sigv4;           /* CURLOPT_AWS_SIGV4; NULL for a request that is not signed */
    const char *access_key;      /* CURLOPT_USERNAME */
    const char *secret_key;      /* CURLOPT_PASSWORD */
    bool direct;                 /* a link-local address: bypass any proxy */
};

enum aws_route_status {
    AWS_ROUTE_SEND,
    AWS_ROUTE_WAIT,   /* ask again after the next fetch, or at `*retry_unix_ms` */
    AWS_ROUTE_FAILED, /* answer with status 0 and this error as the failure */
};

/* From AWS_REGION, AWS_DEFAULT_REGION or the profile; NULL when none has it. */
const char *aws_default_region(struct arena *arena);

/* `region` may be NULL: it then comes from the environment, the profile or instance metadata. */
struct aws_gateway *aws_gateway_new(const char *region);
void aws_gateway_free(struct aws_gateway *gateway);

enum aws_route_status aws_gateway_route(struct aws_gateway *gateway, struct arena *arena,
                                        const struct http_request *request, int64_t now_unix_ms,
                                        struct aws_route *route, int64_t *retry_unix_ms,
                                        struct error *err);

/* True when the shell should send `request` by `route` now. At most one is out at a time. */
bool aws_gateway_next_fetch(struct aws_gateway *gateway, struct arena *arena, int64_t now_unix_ms,
                            struct http_request *request, struct aws_route *route);
void aws_gateway_fetched(struct aws_gateway *gateway, const struct http_reply *reply,
                         int64_t now_unix_ms);

/* Learns of throttling and of expired credentials. */
void aws_gateway_observe(struct aws_gateway *gateway, const struct http_request *request,
                         const struct http_reply *reply, int64_t now_unix_ms);
