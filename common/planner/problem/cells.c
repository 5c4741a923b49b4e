/* Finds, for each class, the cells that have a host for it. */
#include "base/hash.h"
#include "planner/problem/compiler.h"
#include "planner/problem/host_rules.h"

static bool look_alike(const struct problem *problem, const struct pod_class *class, int32_t a,
                       int32_t b)
{
    LIST_EACH(link, class->domain_links) {
        const struct topology *topology = problem->rules.items[link->rule].topology;
        if (topology && topology->domain_of_site[a] != topology->domain_of_site[b])
            return false;
    }
    return true;
}

static const int32_t *cells_of_sites(struct compiler *compiler, struct map *known,
                                     const struct pod_class *class)
{
    const struct problem *problem = compiler->problem;
    uint64_t hash = 0;

    LIST_EACH(link, class->domain_links)
        hash = hash_number(hash, (uintptr_t)problem->rules.items[link->rule].topology);
    struct map_entry *entry = map_ensure(known, &hash, sizeof hash);
    if (entry->value)
        return entry->value;

    int32_t *cell_of_site = ARENA_NEW(compiler->arena, int32_t, (size_t)problem->site_count);
    for (int32_t site = 0; site < problem->site_count; site++) {
        while (!look_alike(problem, class, cell_of_site[site], site))
            cell_of_site[site]++;
    }
    entry->value = cell_of_site;
    return cell_of_site;
}

static void find_cells(struct compiler *compiler, int32_t class_index)
{
    static const struct lots empty = {0};
    const struct problem *problem = compiler->problem;
    struct pod_class *class = &problem->classes.items[class_index];

    for (int32_t i = 0; i < (int32_t)problem->hosts.count; i++) {
        const struct host *host = &problem->hosts.items[i];
        if (!class_wants(class, i) || !amounts_fit(problem, &class->size, &host->room))
            continue;
        struct cell *cell = (struct cell *)class_cell(class, host->site);
        bool adds_nothing =
            cell && (host->node ? cell->cheapest_cost == 0 : cell->tier >= host->tier);
        if (adds_nothing || host_rules_room(problem, host, &empty, class_index) == 0)
            continue;
        if (!cell) {
            LIST_PUSH(compiler->arena, class->cells,
                      (struct cell){class->cell_of_site[host->site], NONE, host->cost});
            cell = &LIST_LAST(class->cells);
        }
        if (host->node)
            cell->cheapest_cost = 0;
        else
            *cell = (struct cell){cell->site, host->tier, host->cost};
        if (host->option && host->tier == problem->tier_count - 1 && !class_is_tied_to_cells(class))
            return;
    }
}

void compile_cells(struct compiler *compiler)
{
    SCOPED(map_release) struct map known = {0};

    for (size_t i = 0; i < compiler->problem->classes.count; i++) {
        struct pod_class *class = &compiler->problem->classes.items[i];
        class->cell_of_site = cells_of_sites(compiler, &known, class);
        if (class->demand > 0)
            find_cells(compiler, (int32_t)i);
    }
}
