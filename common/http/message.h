/* message.h - an HTTP request and its reply, as plain data that a core can make and read. */
#pragma once

#include "base/error.h"
#include "base/list.h"

struct http_header {
    const char *name;
    const char *value;
};

struct http_headers {
    LIST_OF(struct http_header);
};

/* Who answers. The shell adds the address and the credentials, so no core holds a secret. */
enum http_peer {
    HTTP_PEER_URL,        /* `target` is a whole URL, fetched without credentials */
    HTTP_PEER_KUBERNETES, /* `target` is a path and query on the API server */
    HTTP_PEER_AWS,        /* `target` is a path on the endpoint of `aws_service` */
    HTTP_PEER_COUNT,
};

enum {
    HTTP_DEFAULT_TIMEOUT_MS = 30000
};

struct http_request {
    enum http_peer peer;
    const char *aws_service; /* "ec2", "sqs", ... */
    const char *label;       /* for metrics: the AWS action, say; may be NULL */
    const char *method;
    const char *target;
    struct http_headers headers;
    const char *body;
    size_t body_length;
    int64_t timeout_ms; /* for the whole exchange; 0 means 30 s */
    bool streamed;      /* deliver a 2xx body as it comes, as a watch needs */
};

struct http_reply {
    int status;           /* 0 when there was no whole reply: see `failure` */
    struct error failure; /* ERROR_RETRY if the request was never sent, else ERROR_UNKNOWN */
    const char *body;     /* followed by a NUL */
    size_t body_length;
    struct http_headers headers;
};

/* The value of the first header of that name, in any letter case, or NULL. */
const char *http_header(const struct http_headers *headers, const char *name);

struct http_request http_request_copy(struct arena *arena, const struct http_request *request);
struct http_reply http_reply_copy(struct arena *arena, const struct http_reply *reply);
