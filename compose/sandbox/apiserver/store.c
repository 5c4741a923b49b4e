#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "sandbox/apiserver/apiserver.h"
#include "sandbox/apiserver/store.h"

#define DEFAULT_GRACE_S 30

const char *apiserver_key(struct arena *arena, enum kube_kind kind, const struct doc *object)
{
    const char *name = text_or(doc_text_at(object, "metadata.name"), "");

    if (!kube_kind_info(kind)->namespaced)
        return name;
    return arena_printf(arena, "%s/%s",
                        text_or(doc_text_at(object, "metadata.namespace"), "default"), name);
}

const struct doc *apiserver_get(const struct apiserver *self, enum kube_kind kind, const char *key)
{
    const struct stored_object *stored = map_get(&self->objects[kind], key);
    return stored ? stored->doc : NULL;
}

static void stored_free(struct stored_object *stored)
{
    if (stored)
        arena_release(&stored->arena);
    free(stored);
}

/* Fills in what only the server may write, but for the resource version. */
static void stamp(const struct apiserver *self, enum kube_kind kind, struct stored_object *stored,
                  const struct doc *old)
{
    struct arena *arena = &stored->arena;
    struct doc *metadata = doc_ensure_object(arena, stored->doc, "metadata");
    const bool same_spec = old && doc_equal(doc_get(old, "spec"), doc_get(stored->doc, "spec"));
    const char *created = doc_text_at(old ? old : stored->doc, "metadata.creationTimestamp");

    doc_put_text(arena, stored->doc, "apiVersion", kube_kind_info(kind)->api_version);
    doc_put_text(arena, stored->doc, "kind", kube_kind_info(kind)->name);
    if (kube_kind_info(kind)->namespaced && !doc_get(metadata, "namespace"))
        doc_put_text(arena, metadata, "namespace", "default");
    doc_put_text(arena, metadata, "uid",
                 old ? doc_text_at(old, "metadata.uid")
                     : arena_printf(arena, "uid-%" PRId64, self->revision + 1));
    doc_put_text(arena, metadata, "creationTimestamp",
                 created ? created : timestamp_format(arena, self->now_unix_ms));
    doc_put_int(arena, metadata, "generation",
                doc_int_at(old, "metadata.generation", 0) + !same_spec);
    doc_put_text(arena, metadata, "resourceVersion", doc_text_at(old, "metadata.resourceVersion"));
}

static bool is_finished_with(const struct doc *object)
{
    return doc_at(object, "metadata.deletionTimestamp") &&
           !doc_first(doc_at(object, "metadata.finalizers")) &&
           doc_int_at(object, "metadata.deletionGracePeriodSeconds", 0) == 0;
}

void apiserver_put(struct apiserver *self, enum kube_kind kind, const struct doc *object)
{
    struct stored_object *stored = HEAP_NEW(struct stored_object, 1);

    stored->doc = doc_copy(&stored->arena, object);
    const char *key = apiserver_key(&stored->arena, kind, stored->doc);
    const struct doc *old = apiserver_get(self, kind, key);

    stamp(self, kind, stored, old);
    if (old && doc_equal(old, stored->doc)) {
        stored_free(stored);
        return;
    }
    doc_put_text(&stored->arena, doc_get(stored->doc, "metadata"), "resourceVersion",
                 arena_printf(&stored->arena, "%" PRId64, ++self->revision));

    const bool removed = is_finished_with(stored->doc);
    stored_free(removed ? map_remove(&self->objects[kind], key)
                        : map_put(&self->objects[kind], key, stored));
    if (self->changed)
        self->changed(self->context, kind, stored->doc, removed);
    if (removed)
        stored_free(stored);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the parser allows. */
void apiserver_merge(struct arena *arena, struct doc *object, const struct doc *patch)
{
    DOC_EACH(member, patch) {
        struct doc *old = doc_get(object, member->key);

        if (member->type == DOC_NULL)
            doc_remove(object, member->key);
        else if (member->type != DOC_OBJECT)
            doc_put_copy(arena, object, member->key, member);
        else if (old && old->type == DOC_OBJECT)
            apiserver_merge(arena, old, member);
        else
            apiserver_merge(arena, doc_put_object(arena, object, member->key), member);
    }
}

bool apiserver_patch(struct apiserver *self, enum kube_kind kind, const char *key,
                     const struct doc *patch)
{
    SCOPED(arena_release) struct arena arena = {0};
    const struct doc *old = apiserver_get(self, kind, key);

    if (!old)
        return false;
    struct doc *object = doc_copy(&arena, old);
    apiserver_merge(&arena, object, patch);
    apiserver_put(self, kind, object);
    return true;
}

void apiserver_delete(struct apiserver *self, enum kube_kind kind, const char *key, int64_t grace_s)
{
    SCOPED(arena_release) struct arena arena = {0};
    const struct doc *old = apiserver_get(self, kind, key);
    struct doc *patch = doc_new(&arena, DOC_OBJECT);
    struct doc *metadata = doc_put_object(&arena, patch, "metadata");

    /* Only a pod that a kubelet has to stop is given time. */
    if (kind != KUBE_POD || !doc_at(old, "spec.nodeName"))
        grace_s = 0;
    else if (grace_s < 0)
        grace_s = doc_int_at(old, "spec.terminationGracePeriodSeconds", DEFAULT_GRACE_S);
    if (doc_int_at(old, "metadata.deletionGracePeriodSeconds", INT64_MAX) <= grace_s)
        return;
    doc_put_int(&arena, metadata, "deletionGracePeriodSeconds", grace_s);
    doc_put_text(&arena, metadata, "deletionTimestamp",
                 timestamp_format(&arena, self->now_unix_ms + grace_s * SECOND_MS));
    apiserver_patch(self, kind, key, patch);
}

void apiserver_release(struct apiserver *self)
{
    for (size_t kind = 0; kind < KUBE_KIND_COUNT; kind++) {
        MAP_EACH(entry, &self->objects[kind])
            stored_free(entry->value);
        map_release(&self->objects[kind]);
    }
}
