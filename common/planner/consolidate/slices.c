#include "planner/consolidate/slices.h"

#include "planner/consolidate/toll.h"

/* Of the whole's saving for each dollar removed. */
static const double least_share = 0.7;

/* A node to remove. */
struct leaver {
    const struct node *node;
    const struct node_appraisal *appraisal;
    LIST(struct plan_move) moves;
    LIST(size_t) needs; /* the whole's new nodes that get its pods */
    int64_t gain;       /* its price, less that of those not launched yet */
    bool taken;
};

struct newcomer {
    bool waiting;
    LIST(struct leaver *) needed_by;
};

struct cutting {
    struct arena scratch;
    const struct plan *plan;
    const struct plan_settings *settings;
    struct leaver *leavers;
    size_t count;
    struct newcomer *newcomers; /* for each of plan.nodes */
    int64_t saving;             /* of the leavers not taken */
    double due;                 /* the least that those must save */
    double least_per_price;
};

static double due_from(const struct cutting *cutting, const struct leaver *leaver)
{
    const struct node_charge *charge = &leaver->appraisal->charge;
    double toll = toll_of_node(cutting->settings, charge);

    LIST_EACH(move, leaver->moves)
        toll += toll_of_eviction(cutting->settings, move->pod);
    return MAX(leaver->appraisal->any_saving ? 0 : toll,
               cutting->least_per_price * (double)charge->price_microusd_per_hour);
}

static int64_t price_at(const struct cutting *cutting, size_t position)
{
    return cutting->plan->nodes.items[position].charge->price_microusd_per_hour;
}

static void note_move(struct cutting *cutting, struct leaver *leaver, struct plan_move move)
{
    struct newcomer *newcomer = &cutting->newcomers[move.to];

    LIST_PUSH(&cutting->scratch, leaver->moves, move);
    LIST_EACH(need, leaver->needs) {
        if (*need == move.to)
            return;
    }
    if (newcomer->waiting) {
        LIST_PUSH(&cutting->scratch, leaver->needs, move.to);
        LIST_PUSH(&cutting->scratch, newcomer->needed_by, leaver);
        leaver->gain -= price_at(cutting, move.to);
    }
}

/* False when the whole has to do with pending pods too, or with a node that must go. */
static bool survey(struct cutting *cutting, const struct map *appraisals,
                   const struct plan_replacement *whole)
{
    SCOPED(map_release) struct map by_name = {0};
    bool plain = true;
    int64_t whole_price = 0;

    for (size_t i = 0; i < cutting->count; i++) {
        const struct node *node = whole->removed.items[i];
        const struct node_appraisal *appraisal = map_get(appraisals, node->name);
        cutting->leavers[i] = (struct leaver){.node = node,
                                              .appraisal = appraisal,
                                              .gain = appraisal->charge.price_microusd_per_hour};
        whole_price += cutting->leavers[i].gain;
        map_put(&by_name, node->name, &cutting->leavers[i]);
        plain &= !node->must_go;
    }
    LIST_EACH(position, whole->added)
        cutting->newcomers[*position].waiting = true;
    LIST_EACH(move, whole->moves)
        note_move(cutting, map_get(&by_name, move->pod->node_name), *move);
    cutting->saving = whole_price;
    LIST_EACH(position, whole->added) {
        cutting->saving -= price_at(cutting, *position);
        plain &= cutting->newcomers[*position].needed_by.count > 0;
    }
    cutting->least_per_price = least_share * (double)cutting->saving / (double)MAX(whole_price, 1);
    for (size_t i = 0; i < cutting->count; i++)
        cutting->due += due_from(cutting, &cutting->leavers[i]);
    return plain && cutting->saving > 0 && cutting->saving == whole->saving_microusd_per_hour;
}

/* Gives what is due from the node that it took. */
static double take_best(struct arena *arena, struct cutting *cutting,
                        struct plan_replacement *slice)
{
    struct leaver *best = NULL;

    for (struct leaver *leaver = cutting->leavers; leaver < cutting->leavers + cutting->count;
         leaver++)
        best = !leaver->taken && (!best || leaver->gain > best->gain) ? leaver : best;
    REQUIRE(best);
    best->taken = true;
    slice->saving_microusd_per_hour += best->gain;
    cutting->saving -= best->gain;
    cutting->due -= due_from(cutting, best);
    LIST_PUSH(arena, slice->removed, best->node);
    LIST_EACH(move, best->moves)
        LIST_PUSH(arena, slice->moves, *move);
    LIST_EACH(need, best->needs) {
        struct newcomer *newcomer = &cutting->newcomers[*need];
        if (!newcomer->waiting)
            continue;
        newcomer->waiting = false;
        LIST_PUSH(arena, slice->added, *need);
        LIST_EACH(leaver, newcomer->needed_by)
            (*leaver)->gain += price_at(cutting, *need);
    }
    return due_from(cutting, best);
}

struct replacements slices_cut(struct arena *arena, const struct plan *plan,
                               const struct plan_settings *settings, const struct map *appraisals,
                               const struct plan_replacement *whole)
{
    struct cutting cutting = {.plan = plan, .settings = settings, .count = whole->removed.count};
    struct replacements slices = {0};
    struct plan_replacement slice = {0};
    double due = 0;

    cutting.leavers = ARENA_NEW(&cutting.scratch, struct leaver, cutting.count);
    cutting.newcomers = ARENA_NEW(&cutting.scratch, struct newcomer, plan->nodes.count);
    if (!survey(&cutting, appraisals, whole)) {
        LIST_PUSH(arena, slices, *whole);
        cutting.count = 0;
    }

    for (size_t taken = 1; taken <= cutting.count; taken++) {
        due += take_best(arena, &cutting, &slice);
        if (taken == cutting.count || ((double)slice.saving_microusd_per_hour >= due &&
                                       (double)cutting.saving >= cutting.due)) {
            LIST_PUSH(arena, slices, slice);
            slice = (struct plan_replacement){0};
            due = 0;
        }
    }
    arena_release(&cutting.scratch);
    return slices;
}
