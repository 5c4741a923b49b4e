/* builder.h - makes a tree from a parser's events. Private to this library.
 *
 * With a visitor it hands values over as items.h describes, and keeps nothing. Without one it
 * builds in the arena given, and leaves the first top-level value that is not null in `root`.
 */
#pragma once

#include "document/items.h"

struct builder {
    struct arena *arena; /* where the next node goes */
    struct error *err;
    item_visitor *visit;
    void *context;
    uint32_t line;   /* the parser keeps this current */
    const char *key; /* of the next member */
    struct doc *root;

    struct doc *open[DOC_MAX_DEPTH];
    size_t depth;
    struct arena top_arena;
    struct arena item_arena;
};

void builder_init(struct builder *self, struct arena *arena, struct error *err);
void builder_init_visiting(struct builder *self, item_visitor *visit, void *context,
                           struct error *err);
void builder_release(struct builder *self);

/* The array or object being filled, or NULL between top-level values. */
struct doc *builder_parent(const struct builder *self);

/* Adds a whole value, which must be in self->arena. */
MUST_USE bool builder_add(struct builder *self, struct doc *value);
MUST_USE struct doc *builder_scalar(struct builder *self, enum doc_type type, const char *text,
                                    size_t length);
MUST_USE bool builder_open(struct builder *self, enum doc_type type);
MUST_USE bool builder_close(struct builder *self);
