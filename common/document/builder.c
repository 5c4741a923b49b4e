#include "document/builder.h"

#include "base/text.h"

void builder_init(struct builder *self, struct arena *arena, struct error *err)
{
    *self = (struct builder){.arena = arena, .err = err, .line = 1};
}

void builder_init_visiting(struct builder *self, item_visitor *visit, void *context,
                           struct error *err)
{
    builder_init(self, &self->top_arena, err);
    self->visit = visit;
    self->context = context;
}

void builder_release(struct builder *self)
{
    arena_release(&self->top_arena);
    arena_release(&self->item_arena);
}

struct doc *builder_parent(const struct builder *self)
{
    return self->depth ? self->open[self->depth - 1] : NULL;
}

static bool is_between_items(const struct builder *self)
{
    return self->depth == 2 && self->visit && self->open[1]->type == DOC_ARRAY &&
           text_equal(self->open[1]->key, "items");
}

static void link_to_parent(struct builder *self, struct doc *value)
{
    struct doc *parent = builder_parent(self);
    if (parent && !is_between_items(self))
        doc_append(parent, parent->type == DOC_OBJECT ? self->key : NULL, value);
    self->key = NULL;
}

/* Hands over a value that is whole, if it is an item or at the top. */
static bool finish(struct builder *self, struct doc *value)
{
    bool ok = true;

    if (is_between_items(self)) {
        ok = self->visit(self->context, value, self->open[0], self->err);
        arena_release(&self->item_arena);
    } else if (self->depth == 0 && self->visit) {
        ok = value->type == DOC_NULL || self->visit(self->context, value, NULL, self->err);
        arena_release(&self->top_arena);
    } else if (self->depth == 0 && (!self->root || self->root->type == DOC_NULL)) {
        self->root = value;
    }
    return ok;
}

bool builder_add(struct builder *self, struct doc *value)
{
    link_to_parent(self, value);
    return finish(self, value);
}

struct doc *builder_scalar(struct builder *self, enum doc_type type, const char *text,
                           size_t length)
{
    struct doc *value = doc_new(self->arena, type);
    value->line = self->line;
    if (type != DOC_NULL)
        value->text = arena_strndup(self->arena, text, length);
    return value;
}

bool builder_open(struct builder *self, enum doc_type type)
{
    if (self->depth == DOC_MAX_DEPTH)
        return error_set(self->err, ERROR_INVALID, "line %u: nested more than %d deep", self->line,
                         DOC_MAX_DEPTH);
    struct doc *container = doc_new(self->arena, type);
    container->line = self->line;
    link_to_parent(self, container);
    self->open[self->depth++] = container;
    if (is_between_items(self))
        self->arena = &self->item_arena;
    return true;
}

bool builder_close(struct builder *self)
{
    REQUIRE(self->depth > 0);
    if (is_between_items(self))
        self->arena = &self->top_arena;
    return finish(self, self->open[--self->depth]);
}
