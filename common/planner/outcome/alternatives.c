#include "planner/outcome/alternatives.h"

#include "planner/problem/min_values.h"

struct sources {
    LIST_OF(const struct host *);
};

static int compare_by_cost(const void *left, const void *right)
{
    const struct host *a = *(const struct host *const *)left,
                      *b = *(const struct host *const *)right;
    return a->cost != b->cost ? COMPARE(a->cost, b->cost) : COMPARE(a->source, b->source);
}

static bool takes_all(const struct problem *problem, const struct host *source,
                      const struct lots *lots, unsigned flag)
{
    LIST_EACH(lot, *lots) {
        if (!(problem->classes.items[lot->class].admission->of_source[source->source] & flag))
            return false;
    }
    return true;
}

static void list_for_node(struct arena *arena, const struct problem *problem,
                          const struct sources *by_cost, const struct lots *lots, size_t most,
                          struct plan_node *node)
{
    const struct host *planned =
        &problem->sources.items[node->option - problem->supply->options.items];
    SCOPED(variety_release) struct variety variety;
    struct amounts load = {0};

    variety_init(&variety, node->option->machine);
    variety_add(&variety, node->option);
    /* The types that minValues keep from being planned are just the ones that it needs here. */
    unsigned flag = variety_lacking(&variety) ? ADMISSION_ALLOWED : ADMISSION_WANTED;
    LIST_EACH(lot, *lots)
        amounts_add(problem, &load, &problem->classes.items[lot->class].size, lot->count);

    LIST_EACH(each, *by_cost) {
        const struct host *other = *each;
        if (node->alternatives.count >= most && !variety_lacking(&variety))
            return;
        if (other->site != planned->site || !amounts_fit(problem, &load, &other->room) ||
            other->option->machine == node->option->machine ||
            !options_are_alternatives(node->option, other->option) ||
            !hosts_have_same_residents(planned, other) || !takes_all(problem, other, lots, flag))
            continue;
        bool repeats = node->alternatives.count > 0 &&
                       LIST_LAST(node->alternatives)->machine == other->option->machine;
        if (!repeats && (variety_add(&variety, other->option) || node->alternatives.count < most))
            LIST_PUSH(arena, node->alternatives, other->option);
    }
}

void alternatives_list(const struct draft *draft, const struct problem *problem, size_t most,
                       struct plan *plan)
{
    SCOPED(arena_release) struct arena scratch = {0};
    struct lots *lots = ARENA_NEW(&scratch, struct lots, plan->nodes.count);
    struct sources by_cost = {0};

    for (size_t i = 0; i < problem->supply->options.count; i++)
        LIST_PUSH(&scratch, by_cost, &problem->sources.items[i]);
    LIST_SORT(by_cost, compare_by_cost);
    for (size_t i = 0; i < draft->cluster->pods.count; i++) {
        if (draft->place[i] && draft->place[i]->option)
            lots_add(&scratch, &lots[draft->place[i]->position], problem, problem->class_of_pod[i],
                     1);
    }
    for (size_t i = 0; i < plan->nodes.count; i++) {
        if (plan->nodes.items[i].option)
            list_for_node(draft->arena, problem, &by_cost, &lots[i], most, &plan->nodes.items[i]);
    }
}
