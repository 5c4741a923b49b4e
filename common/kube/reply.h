/* reply.h - what the Kubernetes API answered.
 *
 * A failure carries the server's own message, and a kind: ERROR_DENIED (401, 403), ERROR_NOT_FOUND
 * (404, and 410 for a version that is too old), ERROR_CONFLICT (409), ERROR_RETRY (429, or never
 * sent), ERROR_INVALID (any other 4xx) or ERROR_UNKNOWN (5xx, no reply, or one that is garbled).
 */
#pragma once

#include "base/buffer.h"
#include "document/document.h"
#include "http/message.h"

/* For a call whose answer is of no interest beyond success. */
MUST_USE bool kube_check(const struct http_reply *reply, struct error *err);
MUST_USE bool kube_read_object(struct arena *arena, const struct http_reply *reply,
                               struct doc **object, struct error *err);

struct kube_page {
    const struct doc *items; /* they may lack apiVersion and kind */
    const char *resource_version;
    const char *continue_token; /* NULL on the last page */
};

MUST_USE bool kube_read_page(struct arena *arena, const struct http_reply *reply,
                             struct kube_page *page, struct error *err);

enum kube_change_type {
    KUBE_CHANGE_NONE, /* no whole event has come yet */
    KUBE_CHANGE_PUT,  /* added or modified */
    KUBE_CHANGE_DELETED,
    KUBE_CHANGE_BOOKMARK,
};

struct kube_change {
    enum kube_change_type type;
    const struct doc *object;
    const char *resource_version;
};

/* The body of a watch, which comes in pieces that ignore where events end. Zeroed, it is empty. */
struct kube_stream {
    struct buffer bytes;
    size_t taken;   /* bytes of events already returned */
    size_t scanned; /* bytes known to hold no further newline */
};

void kube_stream_feed(struct kube_stream *stream, const char *bytes, size_t length);
/* Fails on an ERROR event, on garbage and on an oversized event; the watch is then over. */
MUST_USE bool kube_stream_next(struct kube_stream *stream, struct arena *arena,
                               struct kube_change *change, struct error *err);
void kube_stream_release(struct kube_stream *stream);
