/* loader.h - from the text of files, as people have them, to a cluster.
 *
 * It takes JSON or YAML holding objects, lists, or several of either. Kinds that do not bear on a
 * plan are passed over. An object given twice counts once, as it was given last. An error names
 * the source, object, line and field. No I/O here.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "model/inventory.h"

/* Sees every document, whatever its kind; `kind` is "" when it has none. The document is gone after
 * the call. Returning false ends the reading with `err`. */
typedef bool loader_observer(void *context, const char *kind, const struct doc *object,
                             struct error *err);

/* Set `arena`, which holds all that is read, and optionally the observer; leave the rest zero. */
struct loader {
    struct arena *arena;
    loader_observer *observe;
    void *observer_context;

    struct inventory inventory;
    struct strings warnings; /* what is allowed, but probably not meant */
    size_t objects;          /* Kubernetes objects seen, of any kind */

    const char *source;
    int64_t replicas;
    struct map records; /* by kind, namespace and name */
    struct map shapes;  /* by the fields that make them */
    struct buffer key;
};

/* `source` names the text in messages. */
MUST_USE bool loader_add_text(struct loader *self, const char *source, const char *text,
                              size_t length, struct error *err);
/* One object. `kind` may be NULL when the object has its own. When one that was not given before
 * fails, it is left out and loading may go on. */
MUST_USE bool loader_add_object(struct loader *self, const char *kind, const struct doc *object,
                                struct error *err);

/* With no pool in the input, the default pool applies and any node may be replaced. A pool whose
 * class is not in the input gets AL2023's defaults. `assembly` may be NULL for the defaults. */
void loader_assemble(struct loader *self, const struct assembly *assembly, struct cluster *cluster);

/* Frees what only reading needs. The inventory and the cluster stay. */
void loader_release(struct loader *self);

/* All of the above, for one text. */
MUST_USE bool cluster_from_text(struct arena *arena, const char *text, struct cluster *cluster,
                                struct error *err);
