/* manifest.h - objects written as YAML, for tests of a view and of what follows one.
 *
 * All inline, so that only those tests need the view library.
 */
#pragma once

#include "document/yaml.h"
#include "support/testing.h"
#include "view/source.h"

/* For a pod's status. */
#define UNSCHEDULABLE "{conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}"

/* Puts one object, which names its kind. */
PRINTF_LIKE(2, 3)
static inline void manifest_put(struct view_source *source, const char *format, ...)
{
    SCOPED(arena_release) struct arena arena = {0};
    enum kube_kind kind;
    struct doc *object;
    struct error err;
    va_list arguments;

    va_start(arguments, format);
    const char *text = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    assert_ok(yaml_parse(&arena, text, strlen(text), &object, &err), &err);
    assert_true(kube_kind_named(doc_text_at(object, "kind"), &kind));
    view_source_put(source, kind, object);
}

/* A pod of the ReplicaSet `app` in the default namespace. With a NULL node it is unschedulable. */
static inline void manifest_put_pod(struct view_source *source, const char *app, int number,
                                    const char *cpu, const char *node)
{
    manifest_put(
        source,
        "{kind: Pod, metadata: {name: %s-%d, namespace: default, uid: uid-%s-%d, labels: {app: %s},"
        " ownerReferences: [{kind: ReplicaSet, name: %s, controller: true}]},"
        " spec: {nodeName: '%s', containers: [{resources: {requests: {cpu: '%s'}}}]}, status: %s}",
        app, number, app, number, app, app, node ? node : "", cpu,
        node ? "{phase: Running, conditions: [{type: Ready, status: 'True'}]}" : UNSCHEDULABLE);
}

/* Of the default namespace, if the kind has namespaces. */
static inline void manifest_remove(struct view_source *source, enum kube_kind kind,
                                   const char *name)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct doc *object = doc_new(&arena, DOC_OBJECT);

    doc_put_text(&arena, doc_put_object(&arena, object, "metadata"), "name", name);
    view_source_remove(source, kind, object);
}
