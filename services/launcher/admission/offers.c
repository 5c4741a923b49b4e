#include "launcher/admission/offers.h"

#include "base/text.h"
#include "market/market.h"
#include "view/offer.h"

#define MOST_OFFERS 20

struct options {
    LIST_OF(const struct launch_option *);
};

static bool holds(const struct launch_option *option, const struct resources *requests)
{
    for (size_t i = 0; requests && i < requests->count; i++) {
        const struct resource *request = &requests->items[i];

        if (request->amount > resources_get(&option->machine->allocatable, request->name))
            return false;
    }
    return !option->barred && !option->machine->opt_in;
}

static int compare_costs(const void *left, const void *right)
{
    const struct launch_option *a = *(const struct launch_option *const *)left;
    const struct launch_option *b = *(const struct launch_option *const *)right;
    const int by_cost = COMPARE(a->charge.cost_microusd_per_hour, b->charge.cost_microusd_per_hour);

    return by_cost ? by_cost : COMPARE(a, b);
}

/* What the pool would offer pending pods, if it were the only one. */
static struct supply supply_of(struct launcher *self, const struct node_pool *pool,
                               struct turn *turn)
{
    struct arena *arena = turn->arena;
    const struct view_object *node_class =
        view_find(self->view, KUBE_NODE_CLASS, pool->node_class_name);
    struct node_pool *open = arena_copy(arena, pool, sizeof *pool);
    struct cluster *cluster = ARENA_NEW(arena, struct cluster, 1);
    struct supply_inputs inputs = self->settings->supply;
    struct supply supply = {0};

    open->is_static = false;
    LIST_PUSH(arena, cluster->pools, open);
    if (node_class && node_class->node_class)
        LIST_PUSH(arena, cluster->node_classes, node_class->node_class);
    inputs.cluster = cluster;
    inputs.catalog = market_catalog(self->market);
    inputs.bars = market_bars(self->market, arena);
    inputs.live = true;
    inputs.now_unix_ms = turn->now.unix_ms;
    inputs.cluster_name = turn->self->cluster;
    supply_build(arena, &inputs, &supply);
    return supply;
}

static bool can_stand_in(const struct launcher *self, const struct plan_offer_list *offers,
                         const struct launch_option *option)
{
    const struct plan_offer *first = offers->items;

    LIST_EACH(offer, *offers) {
        if (text_equal(offer->instance_type, option->machine->type_name))
            return false;
    }
    return offers->count < MOST_OFFERS && text_equal(first->zone, option->zone) &&
           text_equal(first->capacity_type, option->capacity_type) &&
           option->charge.price_microusd_per_hour <= offer_price_ceiling(self, first);
}

int64_t offer_price_ceiling(const struct launcher *self, const struct plan_offer *planned)
{
    const double margin = (double)self->settings->spot_margin_percent / 100;
    const double ceiling = (double)planned->price_microusd_per_hour * (1 + margin);

    return (int64_t)MIN(ceiling, 1e15);
}

bool offers_pick(struct launcher *self, const struct node_pool *pool,
                 const struct resources *requests, struct turn *turn,
                 struct plan_offer_list *offers, struct error *err)
{
    struct arena *arena = turn->arena;
    struct options fitting = {0};

    if (!market_catalog(self->market))
        return error_set(err, ERROR_RETRY, "the catalog has yet to come");
    const struct supply supply = supply_of(self, pool, turn);

    LIST_EACH(option, supply.options) {
        if (holds(option, requests))
            LIST_PUSH(arena, fitting, option);
    }
    if (fitting.count == 0)
        return error_set(err, ERROR_NO_CAPACITY, "%s",
                         supply.notes.count
                             ? supply.notes.items[0]
                             : "no offering that is allowed and available is large enough");
    LIST_SORT(fitting, compare_costs);
    *offers = (struct plan_offer_list){0};
    LIST_EACH(option, fitting) {
        if (offers->count == 0 || can_stand_in(self, offers, *option))
            LIST_PUSH(arena, *offers, offer_of_option(arena, *option));
    }
    return true;
}
