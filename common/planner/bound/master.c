#include "planner/bound/master.h"

void master_init(struct master *master, const struct relaxation *relaxation)
{
    *master = (struct master){
        .relaxation = relaxation, .lp = lp_new(), .scale = LIST_LAST(relaxation->types).price / 10};
    LIST_EACH(item, relaxation->items)
        lp_add_row(master->lp, item->count);
    /* A node of its own for each item, so that there is always a solution. */
    for (size_t i = 0; i < relaxation->items.count; i++) {
        const struct node_type *type = relaxation->types.items;
        while (type < &LIST_LAST(relaxation->types) && relaxation_copies(relaxation, type, i) == 0)
            type++;
        lp_add_column(master->lp, type->price / master->scale, LP_UNBOUNDED);
        lp_put(master->lp, (int32_t)i, 1);
    }
    for (size_t i = 0; i < relaxation->items.count; i++) {
        if (relaxation->spare.most[i] > 0) {
            master_add_vessel(master, &relaxation->spare);
            break;
        }
    }
}

void master_release(struct master *master)
{
    lp_free(&master->lp);
    arena_release(&master->arena);
}

void master_add_vessel(struct master *master, const struct node_type *type)
{
    const struct relaxation *relaxation = master->relaxation;
    struct lp *lp = master->lp;
    bool is_spare = type == &relaxation->spare;
    int32_t dimension_count = relaxation->problem->dimension_count;
    int32_t row_count = dimension_count + (is_spare ? 0 : (int32_t)relaxation->clique_limits.count);
    int32_t first_row = lp_add_row(lp, 0);
    struct vessel vessel = {.type = type,
                            .column_of_item =
                                ARENA_NEW(&master->arena, int32_t, relaxation->items.count)};

    for (int32_t row = 1; row < row_count; row++)
        lp_add_row(lp, 0);
    vessel.node_column =
        lp_add_column(lp, type->price / master->scale, is_spare ? 1 : LP_UNBOUNDED);
    for (int32_t row = 0; row < row_count; row++)
        lp_put(lp, first_row + row, 1);

    for (size_t i = 0; i < relaxation->items.count; i++) {
        const struct item *item = &relaxation->items.items[i];
        vessel.column_of_item[i] = NONE;
        if (relaxation_copies(relaxation, type, i) == 0)
            continue;
        vessel.column_of_item[i] = lp_add_column(lp, 0, LP_UNBOUNDED);
        lp_put(lp, (int32_t)i, 1);
        for (int32_t d = 0; d < dimension_count; d++)
            lp_put(lp, first_row + d, -(double)item->size.of[d] / (double)MAX(type->room.of[d], 1));
        if (item->clique != NONE && !is_spare)
            lp_put(lp, first_row + dimension_count + item->clique,
                   -1.0 / relaxation->clique_limits.items[item->clique]);
    }
    LIST_PUSH(&master->arena, master->vessels, vessel);
}

void master_withdraw_vessel(struct master *master, struct vessel *vessel)
{
    lp_forbid_column(master->lp, vessel->node_column);
    vessel->withdrawn = true;
}

void master_add_pattern(struct master *master, const struct node_type *type,
                        const struct pattern *pattern)
{
    lp_add_column(master->lp, type->price / master->scale, LP_UNBOUNDED);
    LIST_EACH(lot, pattern->lots)
        lp_put(master->lp, lot->class, lot->count);
}

bool master_solve(struct master *master, struct effort *effort, double *values)
{
    if (!lp_solve(master->lp, effort))
        return false;
    for (size_t i = 0; i < master->relaxation->items.count; i++)
        values[i] = MAX(lp_duals(master->lp)[i], 0) * master->scale;
    return true;
}

bool master_add_limits(struct master *master)
{
    const struct relaxation *relaxation = master->relaxation;
    const double *amounts = lp_values(master->lp); /* new rows are only queued, so it stays good */
    bool added = false;

    LIST_EACH(vessel, master->vessels) {
        for (size_t i = 0; i < relaxation->items.count; i++) {
            int32_t column = vessel->column_of_item[i];
            if (column == NONE || amounts[column] < 1e-7)
                continue;
            int32_t copies = relaxation_copies(relaxation, vessel->type, i);
            if (amounts[column] <= copies * amounts[vessel->node_column] * (1 + 1e-6) + 1e-7)
                continue;
            lp_add_row(master->lp, 0);
            lp_put(master->lp, vessel->node_column, copies);
            lp_put(master->lp, column, -1);
            vessel->column_of_item[i] = NONE;
            added = true;
        }
    }
    return added;
}
