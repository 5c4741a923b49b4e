/* Two starts are tried. One keeps every node, and suits a scope where a few are badly used. The
 * other evicts all and builds afresh, and suits one where only the whole mix is wrong. */
#include "planner/consolidate/scope.h"

static void keep_all(struct search *search, const struct ledger *base, const struct scope *scope,
                     struct solution *solution)
{
    *solution = (struct solution){0};
    ledger_fork(&solution->ledger, base, 0, 1);
    search->ledger = &solution->ledger;
    LIST_EACH(host, scope->hosts)
        LIST_PUSH(NULL, solution->packing.bins,
                  (struct bin){.host = *host, .free = search->problem->hosts.items[*host].room});
}

static size_t position_of(const struct packing *packing, int32_t host)
{
    size_t at = 0;

    while (at < packing->bins.count && packing->bins.items[at].host != host)
        at++;
    return at;
}

struct indexes scope_removed(const struct scope *scope, const struct packing *outcome)
{
    struct indexes removed = {0};

    LIST_EACH(host, scope->hosts) {
        if (position_of(outcome, *host) == outcome->bins.count)
            LIST_PUSH(NULL, removed, *host);
    }
    return removed;
}

/* Evicts some nodes and constructs a place for their pods. On failure, nothing has changed. */
static bool replace(struct search *search, struct packing *packing, const int32_t *hosts,
                    size_t count, int32_t tries)
{
    struct construct_style style = {.tries = tries, .noise = 0.01F, .bulk = 1};
    size_t mark = search->ledger->journal.count;
    SCOPED(packing_release) struct packing other = packing_copy(packing);
    bool placed = true;

    for (size_t i = 0; i < count && placed; i++) {
        if (search->problem->hosts.items[hosts[i]].removable)
            placed = packing_close(search, &other, position_of(&other, hosts[i]));
    }
    placed = placed && construct(search, &other, style) && other.loose.count == 0;
    for (size_t i = 0; i < other.bins.count && placed; i++)
        placed = bin_keeps_company(search, &other.bins.items[i]);
    if (!placed) {
        ledger_undo(search->ledger, mark);
        return false;
    }
    packing_release(packing);
    packing_merge(packing, &other);
    return true;
}

/* A node that is only planned may give pods away, which one that exists cannot. So it becomes a new
 * bin again, with the same pods. */
static void reopen(struct search *search, struct packing *packing, int32_t host)
{
    size_t mark = search->ledger->journal.count;
    size_t at = position_of(packing, host);
    SCOPED(packing_release) struct packing alone = {0};

    LIST_PUSH(NULL, alone.bins, bin_copy(&packing->bins.items[at]));
    if (replace(search, &alone, &host, 1, 8) &&
        packing_cost(search->problem, &alone) <=
            search->problem->hosts.items[host].charge->cost_microusd_per_hour * COST_PER_MICROUSD +
                COST_PER_MICROUSD) {
        LIST_SWAP_REMOVE(packing->bins, at);
        packing_merge(packing, &alone);
    } else {
        ledger_undo(search->ledger, mark);
    }
}

/* Keeps a removed node after all, if a new one would hold its pods for no less. */
static bool restore(struct search *search, struct bin *bin, int32_t host_index)
{
    const struct problem *problem = search->problem;
    const struct host *host = &problem->hosts.items[host_index];
    size_t mark = search->ledger->journal.count;
    SCOPED(bin_release) struct bin kept = {.host = host_index, .free = host->room};
    int32_t staying = 0;

    if (bin_host(problem, bin)->node || bin_host(problem, bin)->site != host->site ||
        bin_cost(problem, bin) < host->cost)
        return false;
    LIST_EACH(lot, bin->lots) {
        int32_t own = MIN(lots_count_of(&host->evictees, lot->class), lot->count);
        staying += own;
        if (own < lot->count &&
            (problem->classes.items[lot->class].follows ||
             bin_room_for(problem, &kept, lot->class, lot->count - own) < lot->count - own))
            return false;
        if (own < lot->count)
            bin_add(problem, &kept, lot->class, lot->count - own);
    }
    if (staying < lots_total(&host->evictees))
        return false;
    ledger_enter(search->ledger, (struct entry){ENTRY_NODE, bin->host, 0, -1});
    if (!ledger_has_cap_room(search->ledger, host)) {
        ledger_undo(search->ledger, mark);
        return false;
    }
    ledger_enter(search->ledger, (struct entry){ENTRY_NODE, host_index, 0, 1});
    LIST_EACH(lot, host->evictees)
        ledger_enter_pods(search->ledger, lot->class, host->site, -lot->count);
    LIST_EACH(lot, host->residents)
        ledger_enter(search->ledger,
                     (struct entry){ENTRY_RESIDENT, lot->class, host->site, lot->count});
    LIST_EACH(lot, host->residents) {
        if (ledger_broken_rule(search->ledger, lot->class, false)) {
            ledger_undo(search->ledger, mark);
            return false;
        }
    }
    bin_release(bin);
    *bin = bin_copy(&kept);
    return true;
}

static void restore_all(struct search *search, const struct scope *scope, struct packing *packing)
{
    struct indexes removed = scope_removed(scope, packing);

    LIST_EACH(host, removed) {
        for (size_t i = 0;
             i < packing->bins.count && !restore(search, &packing->bins.items[i], *host); i++)
            continue;
    }
    LIST_FREE(removed);
}

static void improve(struct search *search, const struct scope *scope, struct solution *solution,
                    int64_t ticks)
{
    const int64_t round_ticks = 20 * TICKS_PER_MS;
    struct move_record record = {0};

    search->ledger = &solution->ledger;
    for (; ticks > 0 && !effort_is_spent(search->effort); ticks -= round_ticks) {
        improve_round(search, solution, &record,
                      (struct round){.lane_count = scope->lane_count,
                                     .ticks = MIN(ticks, round_ticks),
                                     .whole = true});
    }
    restore_all(search, scope, &solution->packing);
}

bool scope_solve(struct search *search, const struct scope *scope, struct solution *outcome)
{
    const struct problem *problem = search->problem;
    struct ledger *base = search->ledger;
    struct solution afresh;

    keep_all(search, base, scope, outcome);
    int64_t to_beat = packing_cost(problem, &outcome->packing) - scope->least_gain;
    LIST_EACH(host, scope->planned)
        reopen(search, &outcome->packing, *host);
    LIST_EACH(host, scope->hosts) {
        if (problem->hosts.items[*host].node->must_go)
            replace(search, &outcome->packing, host, 1, 8);
    }
    improve(search, scope, outcome, scope->ticks / 2);

    keep_all(search, base, scope, &afresh);
    if (replace(search, &afresh.packing, scope->hosts.items, scope->hosts.count, 8))
        improve(search, scope, &afresh, scope->ticks / 2);
    solution_keep_better(search, outcome, &afresh);

    bool gains = packing_cost(problem, &outcome->packing) < to_beat;
    if (gains)
        improve(search, scope, outcome, scope->polish_ticks);
    search->ledger = base;
    return gains;
}
