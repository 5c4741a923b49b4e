#include "planner/search/construct.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "planner/search/fill.h"

enum {
    TRIES_MAX = 32,
    NODES_TO_LEARN_FROM = 1000,
    TRIES_ONCE_LEARNT = 2,
    HARDEST_IN_WINDOW = 24,
    SAMPLED_WINDOW = 80,
};

struct waiting {
    struct ticket ticket;
    int32_t priority;
    float hardness;
    float value; /* of one pod */
};

struct builder {
    struct search *search;
    struct packing *packing;
    struct construct_style style;
    LIST(struct waiting) queue; /* hardest first */
    size_t head;                /* all before it are done with */
    size_t end;                 /* of the priority that is being placed */
    size_t used_up;             /* tickets emptied since the queue was last closed up */
    struct amounts load;        /* of the pods between head and end */
    double value;
    int64_t cost;
    size_t nodes_added;
    float *merit;
    struct window window;
    struct filling best, other;
};

static float jitter(struct builder *builder, float noise)
{
    return 1 + noise * (float)(random_unit(&builder->search->random) * 2 - 1);
}

static int compare_waiting(const void *left, const void *right)
{
    const struct waiting *a = left, *b = right;

    if (a->priority != b->priority)
        return COMPARE(b->priority, a->priority);
    if (a->hardness != b->hardness)
        return COMPARE(b->hardness, a->hardness);
    return a->ticket.class != b->ticket.class ? COMPARE(a->ticket.class, b->ticket.class)
                                              : COMPARE(a->ticket.site, b->ticket.site);
}

static void enqueue(struct builder *builder)
{
    const struct problem *problem = builder->search->problem;

    LIST_EACH(ticket, builder->packing->loose) {
        const struct pod_class *class = &problem->classes.items[ticket->class];
        float value = guide_value(builder->search->guide, ticket->class, ticket->site);
        /* A pod that only a light pool takes goes first, so that others can fill its node. */
        const struct cell *cell = problem->tier_count > 1 ? class_cell(class, ticket->site) : NULL;
        float lightness = cell ? (float)(problem->tier_count - cell->tier) : 1;
        float hardness = builder->search->guide->class_hardness[ticket->class] *
                         jitter(builder, builder->style.noise * 4);
        LIST_PUSH(
            NULL, builder->queue,
            (struct waiting){
                .ticket = *ticket,
                .priority = builder->style.by_priority ? class->priority : 0,
                .hardness = builder->style.sparing ? -value : hardness * lightness * lightness,
                .value = value * jitter(builder, builder->style.noise / 2),
            });
    }
    builder->packing->loose.count = 0;
    LIST_SORT(builder->queue, compare_waiting);
    effort_spend(builder->search->effort, 200 + builder->queue.count * 70);
}

static void account(struct builder *builder, const struct ticket *ticket, int32_t count)
{
    const struct search *search = builder->search;

    amounts_add(search->problem, &builder->load,
                &search->problem->classes.items[ticket->class].size, count);
    builder->value += (double)guide_value(search->guide, ticket->class, ticket->site) * count;
}

static void take(struct builder *builder, const struct filling *filling)
{
    fill_take(&builder->window, filling);
    for (size_t column = 0; column < builder->window.count; column++) {
        if (filling->taken[column] > 0) {
            account(builder, builder->window.tickets[column], -filling->taken[column]);
            builder->used_up += builder->window.tickets[column]->count == 0;
        }
    }
}

/* Moves the head past empty tickets, and closes the gaps when there are many. */
static void advance(struct builder *builder)
{
    struct waiting *items = builder->queue.items;

    if (builder->used_up * 8 > builder->end - builder->head) {
        size_t kept = builder->end;
        for (size_t i = builder->end; i-- > builder->head;) {
            if (items[i].ticket.count > 0)
                items[--kept] = items[i];
        }
        builder->head = kept;
        builder->used_up = 0;
    }
    while (builder->head < builder->end && items[builder->head].ticket.count == 0)
        builder->head++;
}

static void show(struct builder *builder, struct waiting *waiting)
{
    if (waiting->ticket.count > 0)
        window_add(builder->search, &builder->window, &waiting->ticket,
                   builder->style.sparing ? 1 : waiting->value);
}

/* The hardest pods, the seed first, and an even sample of the rest. */
static void open_window(struct builder *builder)
{
    struct waiting *next = builder->queue.items + builder->head;
    size_t left = builder->end - builder->head;
    size_t in_order = left <= WINDOW_MAX ? left : HARDEST_IN_WINDOW;
    size_t sampled = left <= WINDOW_MAX ? 0 : SAMPLED_WINDOW - in_order;

    builder->window.count = 0;
    for (size_t i = 0; i < in_order; i++)
        show(builder, next++);
    left -= in_order;
    for (size_t i = 0; i < sampled; i++) {
        size_t from = left * i / sampled, to = left * (i + 1) / sampled;
        show(builder, next + from + random_below(&builder->search->random, to - from));
    }
    effort_spend(builder->search->effort, builder->window.count * (sampled ? 25 : 8));
}

/* Fills a bin that is already there, a windowful of the pods that fit it at a time. */
static void top_up(struct builder *builder, struct bin *bin)
{
    const struct problem *problem = builder->search->problem;
    struct fill_style style = {NONE, builder->style.bulk, true};

    for (size_t next = builder->head; next < builder->end;) {
        builder->window.count = 0;
        effort_spend(builder->search->effort,
                     20 + MIN(builder->end - next, (size_t)WINDOW_MAX * 4) * 4);
        for (; next < builder->end && builder->window.count < WINDOW_MAX; next++) {
            struct waiting *waiting = &builder->queue.items[next];
            const struct pod_class *class = &problem->classes.items[waiting->ticket.class];
            if (amounts_fit(problem, &class->size, &bin->free) && class_wants(class, bin->host))
                show(builder, waiting);
        }
        if (builder->window.count == 0)
            return;
        struct filling filling = {.bin = *bin};
        fill_bin(builder->search, &builder->window, style, &filling);
        take(builder, &filling);
        *bin = filling.bin;
    }
}

struct shortlist {
    int32_t count;
    int32_t hosts[TRIES_MAX + 1];
    float promise[TRIES_MAX + 1];
};

static void shortlist_add(struct shortlist *list, int32_t length, int32_t host, float promise)
{
    int32_t at = list->count;

    if (at == length && promise <= list->promise[--at])
        return;
    list->count = at + 1;
    for (; at > 0 && list->promise[at - 1] < promise; at--) {
        list->hosts[at] = list->hosts[at - 1];
        list->promise[at] = list->promise[at - 1];
    }
    list->hosts[at] = host;
    list->promise[at] = promise;
}

/* What a node is taken to cost: when sparing, the largest part that it uses of what a cap has left.
 */
static double expense(const struct builder *builder, const struct host *host, int64_t cost)
{
    double part = 0;

    if (!builder->style.sparing)
        return (double)cost;
    LIST_EACH(use, host->charge->caps)
        part = MAX(part, (double)use->amount /
                             (double)MAX(builder->search->ledger->cap_room[use->cap], 1));
    return part + 1e-15 * (double)cost;
}

static float promise_of(struct builder *builder, int32_t index)
{
    const struct search *search = builder->search;
    const struct host *host = &search->problem->hosts.items[index];
    float usable = 0, all = 0;

    for (int32_t d = 0; d < search->problem->dimension_count; d++) {
        usable += search->guide->unit_value[d] * (float)MIN(host->room.of[d], builder->load.of[d]);
        all += search->guide->unit_value[d] * (float)host->room.of[d];
    }
    float held = builder->merit[index] * (float)host->cost * usable / all;
    held = MIN(held, (float)builder->value);
    return held / (float)expense(builder, host, host->cost) * jitter(builder, builder->style.noise);
}

/* The most promising offerings for the seed, from the heaviest pool that has any. */
static struct shortlist list_offerings(struct builder *builder, const struct ticket *seed,
                                       int32_t length, int32_t below_tier)
{
    const struct problem *problem = builder->search->problem;
    const struct pod_class *class = &problem->classes.items[seed->class];
    struct shortlist list = {0};
    int32_t tier = NONE, for_all = NONE;
    /* Sites are much alike, so a pod that may go anywhere looks at one, and now and then at all. */
    int32_t only_site =
        class_is_tied_to_cells(class) || length == TRIES_MAX
            ? NONE
            : (int32_t)random_below(&builder->search->random, (size_t)problem->site_count);

    for (int32_t i = 0; i < problem->offering_count; i++) {
        const struct host *host = &problem->hosts.items[i];
        if (class->cell_of_site[host->site] != seed->site || host->tier < tier ||
            host->tier >= below_tier || !class_wants(class, i) || host->closed ||
            !amounts_fit(problem, &class->size, &host->room) ||
            !ledger_has_cap_room(builder->search->ledger, host))
            continue;
        if (host->tier > tier) {
            tier = host->tier;
            list.count = 0;
            for_all = NONE;
        }
        if (for_all == NONE && amounts_fit(problem, &builder->load, &host->room))
            for_all = i;
        else
            shortlist_add(&list, length, i,
                          promise_of(builder, i) * (only_site == NONE || only_site == host->site
                                                        ? 1
                                                        : 1 - builder->style.noise * 2));
    }
    if (for_all != NONE)
        list.hosts[list.count++] = for_all;
    effort_spend(builder->search->effort, (size_t)problem->offering_count * 10);
    return list;
}

static double efficiency(const struct builder *builder, const struct filling *filling)
{
    const struct problem *problem = builder->search->problem;
    double value = bin_value(builder->search, &filling->bin);
    double cost =
        expense(builder, bin_host(problem, &filling->bin), bin_cost(problem, &filling->bin));
    double rest = builder->value - value;

    if (builder->style.sparing)
        return filling->value / cost;
    /* Whatever is left over needs a node, however little it is worth. */
    if (rest > 1e-6 * value)
        cost += MAX((double)problem->hosts.items[0].cost - rest, 0);
    return value / cost;
}

/* Leaves the ledger's journal as the filling made it. */
static bool try_offering(struct builder *builder, int32_t host, bool polish,
                         struct filling *filling)
{
    bin_reset(builder->search->problem, &filling->bin, host);
    return fill_bin(builder->search, &builder->window,
                    (struct fill_style){0, builder->style.bulk, polish}, filling) &&
           (builder->style.sparing || bin_choose_cheapest(builder->search, &filling->bin));
}

static void learn(struct builder *builder, int32_t host, double value)
{
    float seen = (float)(value / (double)builder->search->problem->hosts.items[host].cost);

    builder->merit[host] += (seen - builder->merit[host]) * 0.1F;
}

static int32_t best_offering(struct builder *builder, const struct shortlist *list)
{
    struct ledger *ledger = builder->search->ledger;
    size_t mark = ledger->journal.count;
    int32_t best = NONE;
    double best_efficiency = 0;

    for (int32_t i = 0; i < list->count; i++) {
        bool filled = try_offering(builder, list->hosts[i], false, &builder->other);
        ledger_undo(ledger, mark);
        if (!filled)
            continue;
        if (builder->style.learns)
            learn(builder, list->hosts[i], bin_value(builder->search, &builder->other.bin));
        double reached = efficiency(builder, &builder->other);
        if (best == NONE || reached > best_efficiency) {
            best = list->hosts[i];
            best_efficiency = reached;
        }
    }
    return best;
}

static bool add_node(struct builder *builder)
{
    struct search *search = builder->search;
    const struct ticket *seed = &builder->queue.items[builder->head].ticket;
    int32_t tier = search->problem->tier_count;
    bool has_learnt = builder->style.learns && builder->nodes_added++ >= NODES_TO_LEARN_FROM;
    int32_t length =
        has_learnt ? MIN(builder->style.tries, TRIES_ONCE_LEARNT) : builder->style.tries;
    int32_t host = NONE;

    open_window(builder);
    while (host == NONE) {
        struct shortlist list = list_offerings(builder, seed, length, tier);
        if (list.count == 0)
            return false;
        host = best_offering(builder, &list);
        if (length == TRIES_MAX)
            tier = search->problem->hosts.items[list.hosts[0]].tier;
        length = TRIES_MAX;
    }
    REQUIRE(try_offering(builder, host, true, &builder->best));
    take(builder, &builder->best);
    builder->cost += bin_cost(search->problem, &builder->best.bin);
    packing_open(search, builder->packing, bin_copy(&builder->best.bin));
    return true;
}

static bool is_hopeless(const struct builder *builder)
{
    /* The pods left will cost about their value. The margin allows for a guide that overrates them.
     */
    return builder->style.give_up_at > 0 &&
           (double)builder->cost + 0.9 * builder->value >= (double)builder->style.give_up_at;
}

static bool place_priority(struct builder *builder)
{
    struct waiting *items = builder->queue.items;

    builder->load = (struct amounts){0};
    builder->value = 0;
    for (builder->end = builder->head;
         builder->end < builder->queue.count &&
         items[builder->end].priority == items[builder->head].priority;
         builder->end++)
        account(builder, &items[builder->end].ticket, items[builder->end].ticket.count);

    for (size_t i = 0; i < builder->packing->bins.count && builder->head < builder->end; i++) {
        top_up(builder, &builder->packing->bins.items[i]);
        advance(builder);
    }
    for (; builder->head < builder->end; advance(builder)) {
        if (is_hopeless(builder))
            return false;
        if (add_node(builder))
            continue;
        struct ticket *stuck = &items[builder->head].ticket;
        LIST_PUSH(NULL, builder->packing->loose, *stuck);
        account(builder, stuck, -stuck->count);
        stuck->count = 0;
    }
    return true;
}

bool construct(struct search *search, struct packing *packing, struct construct_style style)
{
    size_t offering_count = (size_t)search->problem->offering_count;
    struct builder builder = {.search = search,
                              .packing = packing,
                              .style = style,
                              .merit = search->guide->offering_merit};
    bool finished = true;

    builder.style.tries = MIN(style.tries, TRIES_MAX);
    builder.cost = style.give_up_at > 0 ? packing_cost(search->problem, packing) : 0;
    if (style.learns)
        builder.merit =
            memcpy(HEAP_NEW(float, offering_count), builder.merit, offering_count * sizeof(float));
    enqueue(&builder);
    while (finished && builder.head < builder.queue.count)
        finished = place_priority(&builder);

    if (style.learns)
        free(builder.merit);
    LIST_FREE(builder.queue);
    filling_release(&builder.best);
    filling_release(&builder.other);
    return finished;
}
