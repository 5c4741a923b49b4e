#include "planner/consolidate/series.h"

#include <string.h>

struct draft_node *series_step_of(struct draft_node *node)
{
    while (node->step && node->step != node) {
        node->step = node->step->step;
        node = node->step;
    }
    return node->step;
}

static void join(struct draft_node *node, struct draft_node *step)
{
    struct draft_node *old = series_step_of(node);

    (old ? old : node)->step = series_step_of(step);
}

void series_apply(struct draft *draft, const struct problem *problem, const struct indexes *removed,
                  const struct packing *outcome)
{
    struct draft_node *step = draft_node_of(draft, &problem->hosts.items[removed->items[0]]);
    size_t first_new = draft->nodes.count;
    struct indexes pods = {0};

    if (!step->step)
        step->step = step;
    LIST_EACH(index, *removed) {
        const struct host *host = &problem->hosts.items[*index];
        draft_node_of(draft, host)->removed = true;
        join(draft_node_of(draft, host), step);
        LIST_EACH(pod, host->staying) {
            LIST_PUSH(NULL, pods, *pod);
            if (draft->home[*pod] && draft->home[*pod]->removed)
                join(draft->home[*pod], step);
        }
    }
    draft_place(draft, problem, outcome, &pods);
    REQUIRE(pods.count == 0);
    LIST_FREE(pods);

    for (size_t i = first_new; i < draft->nodes.count; i++) {
        draft->nodes.items[i]->replaces = true;
        join(draft->nodes.items[i], step);
    }
    LIST_EACH(bin, outcome->bins) {
        const struct host *host = bin_host(problem, bin);
        if (host->node && bin->lots.count > 0 && draft_node_of(draft, host)->replaces)
            join(draft_node_of(draft, host), step);
    }
}

size_t series_count(const struct draft *draft)
{
    SCOPED(map_release) struct map steps = {0};

    LIST_EACH(node, draft->nodes) {
        if ((*node)->existing && (*node)->removed)
            map_put(&steps, series_step_of(*node)->name, *node);
    }
    return steps.count;
}

size_t series_pods_moved(const struct draft *draft)
{
    size_t moved = 0;

    for (size_t i = 0; i < draft->cluster->pods.count; i++)
        moved += draft->home[i] && draft->home[i]->removed;
    return moved;
}

static bool is_urgent(const struct plan_replacement *replacement)
{
    LIST_EACH(node, replacement->removed) {
        if ((*node)->must_go)
            return true;
    }
    return false;
}

static double saving_per_move(const struct plan_replacement *replacement)
{
    return (double)replacement->saving_microusd_per_hour /
           ((double)replacement->moves.count + 1e-3);
}

static int compare_replacements(const void *left, const void *right)
{
    const struct plan_replacement *a = left, *b = right;

    if (is_urgent(a) != is_urgent(b))
        return is_urgent(b) - is_urgent(a);
    if (saving_per_move(a) != saving_per_move(b))
        return COMPARE(saving_per_move(b), saving_per_move(a));
    return strcmp(a->removed.items[0]->name, b->removed.items[0]->name);
}

static struct plan_replacement *replacement_of(struct arena *arena, struct map *steps,
                                               struct draft_node *node)
{
    const struct draft_node *step = series_step_of(node);
    struct map_entry *entry = map_ensure(steps, &step, sizeof step);

    if (!entry->value)
        entry->value = ARENA_NEW(arena, struct plan_replacement, 1);
    return entry->value;
}

void series_write(const struct draft *draft, struct plan *plan)
{
    struct arena *arena = draft->arena;
    SCOPED(map_release) struct map steps = {0};

    LIST_EACH(each, draft->nodes) {
        struct draft_node *node = *each;
        if (!node->step || (node->removed && node->replaces))
            continue;
        /* A node that pending pods no longer need is a saving too. */
        struct plan_replacement *replacement = replacement_of(arena, &steps, node);
        replacement->saving_microusd_per_hour +=
            (node->removed ? 1 : -1) * node->charge->price_microusd_per_hour;
        if (node->existing)
            LIST_PUSH(arena, replacement->removed, node->existing);
        else if (!node->removed)
            LIST_PUSH(arena, replacement->added, node->position);
    }
    for (size_t i = 0; i < draft->cluster->pods.count; i++) {
        if (draft->home[i] && draft->home[i]->removed) {
            struct plan_replacement *replacement = replacement_of(arena, &steps, draft->home[i]);
            LIST_PUSH(arena, replacement->moves,
                      (struct plan_move){draft->cluster->pods.items[i], draft->place[i]->position});
        }
    }
    MAP_EACH(entry, &steps) {
        const struct plan_replacement *replacement = entry->value;
        if (replacement->removed.count > 0)
            LIST_PUSH(arena, plan->replacements, *replacement);
    }
    LIST_SORT(plan->replacements, compare_replacements);
}
