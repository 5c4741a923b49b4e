/* transfer.h - one exchange as a libcurl handle. Private to this library. */
#pragma once

#include <curl/curl.h>

#include "base/buffer.h"
#include "http/gateway.h"

enum {
    HTTP_MAX_BODY_BYTES = 512 << 20
};

/* It must not move while it is open. A zeroed one may be closed. */
struct transfer {
    CURL *easy;
    struct curl_slist *headers;
    struct curl_slist *connect_to;
    struct buffer body; /* what has come and was not yet taken */
    bool connected;     /* so the request may have been sent */
    char problem[CURL_ERROR_SIZE];
};

/* Once for the process, however often it is called. */
void transfer_init_library(void);

/* The request, which comes from http_request_copy, must outlast the transfer; the route need not.
 */
MUST_USE bool transfer_open(struct transfer *transfer, const struct http_request *request,
                            const struct http_route *route, int64_t timeout_ms, struct error *err);
/* 0 until the status line has come. */
int transfer_status(const struct transfer *transfer);
/* The body is the transfer's, and the headers are in the arena. */
struct http_reply transfer_reply(struct transfer *transfer, CURLcode result, struct arena *arena);
void transfer_close(struct transfer *transfer);
