/* source.h - the publishing end of a view: whole Kubernetes objects in, updates out. No I/O.
 *
 * It keeps each object trimmed and packed, so a change to a field that nobody reads makes no
 * update, and several changes to one object between two updates make one entry.
 */
#pragma once

#include "kube/kind.h"
#include "proto/cluster.h"

struct view_source *view_source_new(void);
void view_source_free(struct view_source *self);

/* An object without a name is ignored. Putting one that no longer matters, such as a finished pod,
 * removes it. */
void view_source_put(struct view_source *self, enum kube_kind kind, const struct doc *object);
void view_source_remove(struct view_source *self, enum kube_kind kind, const struct doc *object);

/* Around the pages of a list: its end removes the objects that were not put since its beginning. */
void view_source_begin_list(struct view_source *self, enum kube_kind kind);
void view_source_end_list(struct view_source *self, enum kube_kind kind);
/* The same for a list that could hold only the object with this key. */
void view_source_end_list_of(struct view_source *self, enum kube_kind kind, const char *key);

size_t view_source_count(const struct view_source *self, enum kube_kind kind);
/* How many objects the next update would hold. */
size_t view_source_change_count(const struct view_source *self);
void view_source_forget_changes(struct view_source *self);

/* Both point into the arena and the source, and are good until it is next changed. Taking an update
 * forgets the changes; a snapshot does not. */
struct cluster_update view_source_take_update(struct view_source *self, struct arena *arena);
struct cluster_update view_source_snapshot(const struct view_source *self, struct arena *arena);
