#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "document/json.h"
#include "sandbox/apiserver/apiserver.h"
#include "sandbox/apiserver/store.h"

struct operation {
    struct apiserver *server;
    struct arena *arena;
    enum kube_kind kind;
    const char *key; /* NULL for a collection */
    const char *subresource;
    struct doc *body;
    const struct doc *stored;
};

static struct http_reply answer(const struct operation *op, int status, const struct doc *body)
{
    const char *text = body ? json_text(op->arena, body) : "{}";
    return (struct http_reply){.status = status, .body = text, .body_length = strlen(text)};
}

static struct http_reply refuse(const struct operation *op, int status, const char *message)
{
    struct doc *body = doc_new(op->arena, DOC_OBJECT);

    doc_put_text(op->arena, body, "kind", "Status");
    doc_put_text(op->arena, body, "message", message);
    doc_put_int(op->arena, body, "code", status);
    return answer(op, status, body);
}

static bool find_kind(const char *plural, enum kube_kind *kind)
{
    for (*kind = 0; *kind < KUBE_KIND_COUNT; ++*kind) {
        if (text_equal(kube_kind_info(*kind)->plural, plural))
            return true;
    }
    return false;
}

/* /api/v1/... or /apis/GROUP/VERSION/..., then [namespaces/NAMESPACE/]PLURAL[/NAME[/SUB]]. */
static bool route(struct operation *op, const char *target)
{
    const struct strings parts =
        strings_split(op->arena, arena_strndup(op->arena, target, strcspn(target, "?")), '/');
    size_t at = text_starts_with(target, "/apis/") ? 3 : 2;
    const char *namespace = NULL;

    if (at + 2 < parts.count && text_equal(parts.items[at], "namespaces")) {
        namespace = parts.items[at + 1];
        at += 2;
    }
    if (at >= parts.count || !find_kind(parts.items[at], &op->kind))
        return false;
    if (at + 1 < parts.count)
        op->key = namespace ? arena_printf(op->arena, "%s/%s", namespace, parts.items[at + 1])
                            : parts.items[at + 1];
    op->subresource = at + 2 < parts.count ? parts.items[at + 2] : NULL;
    op->stored = apiserver_get(op->server, op->kind, op->key);
    return true;
}

static struct http_reply list(const struct operation *op)
{
    struct doc *body = doc_new(op->arena, DOC_OBJECT);
    struct doc *items = doc_put_array(op->arena, body, "items");

    doc_put_text(op->arena, doc_put_object(op->arena, body, "metadata"), "resourceVersion",
                 arena_printf(op->arena, "%" PRId64, op->server->revision));
    MAP_EACH(entry, &op->server->objects[op->kind])
        doc_put_copy(op->arena, items, NULL, ((const struct stored_object *)entry->value)->doc);
    return answer(op, 200, body);
}

static struct http_reply store(const struct operation *op, int status, const struct doc *object)
{
    const char *key = apiserver_key(op->arena, op->kind, object);

    apiserver_put(op->server, op->kind, object);
    return answer(op, status, apiserver_get(op->server, op->kind, key));
}

static struct http_reply create(const struct operation *op)
{
    struct doc *metadata = doc_ensure_object(op->arena, op->body, "metadata");

    if (!doc_get(metadata, "name"))
        doc_put_text(op->arena, metadata, "name",
                     arena_printf(op->arena, "%s%" PRId64,
                                  text_or(doc_text_at(metadata, "generateName"), ""),
                                  op->server->revision));
    if (apiserver_get(op->server, op->kind, apiserver_key(op->arena, op->kind, op->body)))
        return refuse(op, 409, "it exists already");
    if (op->kind != KUBE_NODE)
        doc_remove(op->body, "status");
    return store(op, 201, op->body);
}

static bool holds(const struct operation *op, const struct doc *preconditions)
{
    static const char *const keys[] = {"uid", "resourceVersion"};

    for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
        const char *wanted = doc_text_at(preconditions, keys[i]);

        if (wanted && !text_equal(wanted, doc_text_at(doc_get(op->stored, "metadata"), keys[i])))
            return false;
    }
    return true;
}

/* The status subresource changes only the status, and the object itself all but that. */
static struct http_reply update(const struct operation *op, struct doc *wanted)
{
    const bool of_status = text_equal(op->subresource, "status");
    struct doc *object = of_status ? doc_copy(op->arena, op->stored) : wanted;
    const struct doc *status = doc_get(of_status ? wanted : op->stored, "status");

    if (!holds(op, doc_get(wanted, "metadata")))
        return refuse(op, 409, "the object has been modified");
    doc_remove(object, "status");
    if (status)
        doc_put_copy(op->arena, object, "status", status);
    return store(op, 200, object);
}

/* Only "test" and "add", on paths with no escapes and no indexes but "-". */
static bool apply_operation(struct arena *arena, struct doc *object, const struct doc *operation)
{
    const struct strings path =
        strings_split(arena, text_or(doc_text_at(operation, "path"), ""), '/');
    const struct doc *value = doc_get(operation, "value");

    for (size_t i = 0; i + 1 < path.count; i++)
        object = doc_get(object, path.items[i]);
    if (!object || !value || path.count == 0)
        return false;
    if (text_equal(doc_text_at(operation, "op"), "test"))
        return doc_equal(doc_get(object, LIST_LAST(path)), value);
    const bool append = object->type == DOC_ARRAY && text_equal(LIST_LAST(path), "-");
    if (!text_equal(doc_text_at(operation, "op"), "add") || (!append && object->type != DOC_OBJECT))
        return false;
    doc_put_copy(arena, object, append ? NULL : LIST_LAST(path), value);
    return true;
}

static struct http_reply patch(const struct operation *op)
{
    struct doc *wanted = doc_copy(op->arena, op->stored);

    if (op->body->type == DOC_OBJECT) {
        apiserver_merge(op->arena, wanted, op->body);
        return update(op, wanted);
    }
    DOC_EACH(operation, op->body) {
        if (!apply_operation(op->arena, wanted, operation))
            return refuse(op, 422, "the patch does not apply");
    }
    return update(op, wanted);
}

static struct http_reply delete_object(const struct operation *op, const struct doc *options)
{
    struct apiserver *server = op->server;

    if (!holds(op, doc_get(options, "preconditions")))
        return refuse(op, 409, "a precondition does not hold");
    if (op->subresource && server->may_evict && !server->may_evict(server->context, op->stored))
        return refuse(op, 429, "a disruption budget forbids the eviction");
    apiserver_delete(server, op->kind, op->key, doc_int_at(options, "gracePeriodSeconds", -1));
    return answer(op, op->subresource ? 201 : 200, NULL);
}

struct http_reply apiserver_serve(struct apiserver *self, struct arena *arena,
                                  const struct http_request *request)
{
    struct operation op = {.server = self, .arena = arena, .body = doc_new(arena, DOC_OBJECT)};
    const char *method = request->method;
    struct error err;

    if (request->body_length &&
        !json_parse(arena, request->body, request->body_length, &op.body, &err))
        return refuse(&op, 400, err.text);
    if (!route(&op, request->target) || (op.key && !op.stored))
        return refuse(&op, 404, "not found");
    if (text_equal(method, "GET"))
        return op.key ? answer(&op, 200, op.stored) : list(&op);
    if (!op.key)
        return text_equal(method, "POST") ? create(&op) : refuse(&op, 405, "not allowed");
    if (text_equal(op.subresource, "eviction"))
        return delete_object(&op, doc_get(op.body, "deleteOptions"));
    if (text_equal(method, "DELETE"))
        return delete_object(&op, op.body);
    return text_equal(method, "PATCH") ? patch(&op) : update(&op, op.body);
}
