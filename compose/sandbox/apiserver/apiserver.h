/* apiserver.h - Kubernetes' object store in memory, for running cores on a virtual clock.
 *
 * It has the rules that a controller's safety rests on: uids and resource versions as
 * preconditions, the status subresource, finalizers and graceful deletion. It has no schemas,
 * defaults or controllers, lists are not paged or filtered, and in place of watches there is a
 * hook.
 */
#pragma once

#include "base/map.h"
#include "document/document.h"
#include "http/message.h"
#include "kube/kind.h"

struct stored_object {
    struct arena arena;
    struct doc *doc;
};

/* Zeroed, it is empty. Whoever drives it keeps the time, and may set the hooks. */
struct apiserver {
    int64_t now_unix_ms;
    void *context;
    /* After every change. It must not write. */
    void (*changed)(void *context, enum kube_kind kind, const struct doc *object, bool removed);
    /* Whether disruption budgets let the pod go. Without it they always do. */
    bool (*may_evict)(void *context, const struct doc *pod);

    struct map objects[KUBE_KIND_COUNT]; /* "name" or "namespace/name" to struct stored_object */
    int64_t revision;
};

/* The reply is in the arena. */
struct http_reply apiserver_serve(struct apiserver *self, struct arena *arena,
                                  const struct http_request *request);

/* Good until the object next changes; NULL if there is none. */
const struct doc *apiserver_get(const struct apiserver *self, enum kube_kind kind, const char *key);
/* For models of other controllers. It creates or replaces, status included, with no precondition.
 */
void apiserver_put(struct apiserver *self, enum kube_kind kind, const struct doc *object);
/* Likewise, a JSON merge patch. False if there is no such object. */
bool apiserver_patch(struct apiserver *self, enum kube_kind kind, const char *key,
                     const struct doc *patch);
/* As DELETE. A negative grace period means the pod's own. */
void apiserver_delete(struct apiserver *self, enum kube_kind kind, const char *key,
                      int64_t grace_s);

void apiserver_release(struct apiserver *self);
