#include "view/condense.h"

#include "view/store.h"

/* Beyond this, matching them against every shape would cost more than it saves. */
#define MOST_SELECTORS 64

struct condenser {
    struct arena *arena;
    struct view *view;
    struct inventory *inventory;
    struct map *folded;
    struct map waiting_shapes; /* a set of keys */
    LIST(const struct selector *) selectors;
};

static void note_selectors(struct condenser *self, const struct view_shape *shape)
{
    if (map_put(&self->waiting_shapes, shape->key, shape))
        return;
    LIST_EACH(spread, shape->model.spreads)
        LIST_PUSH(self->arena, self->selectors, &spread->selector);
    LIST_EACH(term, shape->model.affinity)
        LIST_PUSH(self->arena, self->selectors, &term->selector);
    LIST_EACH(term, shape->model.anti_affinity)
        LIST_PUSH(self->arena, self->selectors, &term->selector);
}

/* Any of its pods may be placed by the plan or, on a promised node, be checked again. */
static void keep_pods_on(struct condenser *self, const char *node_name)
{
    VIEW_EACH_ON_NODE(pod, self->view, node_name)
    {
        LIST_PUSH(self->arena, self->inventory->pods, &pod->record);
        note_selectors(self, pod->shape);
    }
}

static bool is_settled(const struct view *view, const struct view_object *node)
{
    const struct view_object *claim = view_claim_of_node(view, node);

    return !view_is_leaving(view, node) && !(claim && map_get(&view->promising_claims, claim->key));
}

static void fold_or_keep(struct condenser *self, const struct view_object *node)
{
    const struct resources *requests = store_plain_requests(self->view, node->key);

    if (!requests)
        return;
    if (!is_settled(self->view, node)) {
        keep_pods_on(self, node->key);
        return;
    }

    const struct resources copy = resources_copy(self->arena, requests);
    map_put(self->folded, node->key, arena_copy(self->arena, &copy, sizeof copy));
}

static bool is_selected(const struct condenser *self, const struct view_shape *shape)
{
    if (self->selectors.count > MOST_SELECTORS)
        return true;
    LIST_EACH(selector, self->selectors)
        if (selector_matches(*selector, &shape->model.labels))
            return true;
    return false;
}

static void unfold(struct condenser *self, const struct view_shape *shape)
{
    VIEW_EACH_OF_SHAPE(pod, shape)
    {
        struct resources *folded = map_get(self->folded, pod->node_name);

        if (!folded)
            continue;
        LIST_PUSH(self->arena, self->inventory->pods, &pod->record);
        if (store_shape_is_plain(shape))
            resources_add(self->arena, folded, &shape->model.requests, -1);
    }
}

void condense_pods(struct arena *arena, struct view *view, struct inventory *inventory,
                   struct map *folded)
{
    struct condenser self = {
        .arena = arena, .view = view, .inventory = inventory, .folded = folded};

    keep_pods_on(&self, NULL);
    MAP_EACH(entry, view_objects(view, KUBE_NODE))
        fold_or_keep(&self, entry->value);
    MAP_EACH(entry, view_shapes(view))
        if (!store_shape_is_plain(entry->value) || is_selected(&self, entry->value))
            unfold(&self, entry->value);
    map_release(&self.waiting_shapes);
}
