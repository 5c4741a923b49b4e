#include "planner/search/ledger.h"

#include <string.h>

#include "base/memory.h"

static void count_pods(struct ledger *ledger, struct entry entry)
{
    const struct problem *problem = ledger->problem;
    bool arriving = entry.kind == ENTRY_ARRIVAL;

    LIST_EACH(link, problem->classes.items[entry.subject].domain_links) {
        const struct rule *rule = &problem->rules.items[link->rule];
        struct counter *counter = ledger_counter(ledger, rule, entry.site);
        if (!counter)
            continue;
        counter->matching += link->matches ? entry.count : 0;
        counter->carrying +=
            link->carries && (arriving || rule_binds_newcomers(rule)) ? entry.count : 0;
        counter->arriving += arriving ? entry.count : 0;
        counter->self_matched += arriving && link->carries && link->matches ? entry.count : 0;
    }
}

static void apply(struct ledger *ledger, struct entry entry)
{
    if (entry.kind != ENTRY_NODE) {
        count_pods(ledger, entry);
        return;
    }
    LIST_EACH(use, ledger->problem->hosts.items[entry.subject].charge->caps)
        ledger->cap_room[use->cap] -= use->amount * entry.count;
}

static void allocate(struct ledger *ledger, const struct problem *problem)
{
    *ledger = (struct ledger){
        .problem = problem,
        .counters = HEAP_NEW(struct counter, (size_t)problem->counter_count),
        .cap_room = HEAP_NEW(int64_t, problem->supply->caps.count),
        .lane_count = 1,
    };
}

void ledger_init(struct ledger *ledger, const struct problem *problem)
{
    allocate(ledger, problem);
    for (size_t cap = 0; cap < problem->supply->caps.count; cap++)
        ledger->cap_room[cap] = problem->supply->caps.items[cap].limit - problem->cap_used[cap];
    for (size_t i = (size_t)problem->offering_count; i < problem->hosts.count; i++) {
        const struct host *host = &problem->hosts.items[i];
        LIST_EACH(lot, host->residents)
            apply(ledger, (struct entry){ENTRY_RESIDENT, lot->class, host->site, lot->count});
    }
}

void ledger_fork(struct ledger *copy, const struct ledger *ledger, uint32_t lane,
                 uint32_t lane_count)
{
    const struct problem *problem = ledger->problem;

    allocate(copy, problem);
    copy->lane = lane;
    copy->lane_count = lane_count;
    memcpy(copy->counters, ledger->counters,
           (size_t)problem->counter_count * sizeof *copy->counters);
    for (size_t cap = 0; cap < problem->supply->caps.count; cap++)
        copy->cap_room[cap] = MIN(ledger->cap_room[cap], ledger->cap_room[cap] / lane_count);
}

void ledger_release(struct ledger *ledger)
{
    free(ledger->counters);
    free(ledger->cap_room);
    LIST_FREE(ledger->journal);
    *ledger = (struct ledger){0};
}

void ledger_enter(struct ledger *ledger, struct entry entry)
{
    const struct problem *problem = ledger->problem;

    if (entry.kind == ENTRY_NODE ? problem->hosts.items[entry.subject].charge->caps.count == 0
                                 : !class_is_tied_to_cells(&problem->classes.items[entry.subject]))
        return;
    apply(ledger, entry);
    LIST_PUSH(NULL, ledger->journal, entry);
}

void ledger_enter_pods(struct ledger *ledger, int32_t class, int32_t site, int32_t count)
{
    ledger_enter(ledger, (struct entry){ENTRY_ARRIVAL, class, site, count});
}

void ledger_undo(struct ledger *ledger, size_t mark)
{
    while (ledger->journal.count > mark) {
        struct entry entry = ledger->journal.items[--ledger->journal.count];
        entry.count = -entry.count;
        apply(ledger, entry);
    }
}

bool ledger_has_cap_room(const struct ledger *ledger, const struct host *host)
{
    LIST_EACH(use, host->charge->caps) {
        if (use->amount > 0 && use->amount > ledger->cap_room[use->cap])
            return false;
    }
    return true;
}

/* What the limit is counted from: the emptiest domain for a spread, else nothing. */
static int32_t floor_of(const struct ledger *ledger, const struct rule *rule)
{
    int32_t floor = INT32_MAX;

    if (rule->kind != RULE_SPREAD || rule->floor_is_zero)
        return 0;
    for (int32_t domain = 0; domain < rule->topology->domain_count; domain++) {
        if (rule->eligible[domain])
            floor = MIN(floor, ledger->counters[rule->first_counter + domain].matching);
    }
    return floor == INT32_MAX ? 0 : floor;
}

static int32_t matching_everywhere(const struct ledger *ledger, const struct rule *rule)
{
    int32_t total = 0;
    for (int32_t domain = 0; domain < rule->topology->domain_count; domain++)
        total += ledger->counters[rule->first_counter + domain].matching;
    return total;
}

static bool allows_one_more(const struct ledger *ledger, const struct rule *rule,
                            const struct link *link, int32_t site)
{
    const struct counter *counter = ledger_counter(ledger, rule, site);

    if (!counter)
        return !link->carries || rule->kind == RULE_APART;
    if (rule->kind == RULE_TOGETHER) {
        return !link->carries || counter->matching > 0 ||
               (link->matches && matching_everywhere(ledger, rule) == 0);
    }
    return (!link->carries && counter->carrying == 0) ||
           counter->matching + link->matches - floor_of(ledger, rule) <= rule->limit;
}

const struct rule *ledger_obstacle(const struct ledger *ledger, int32_t class, int32_t site,
                                   bool with_preferences)
{
    LIST_EACH(link, ledger->problem->classes.items[class].domain_links) {
        const struct rule *rule = &ledger->problem->rules.items[link->rule];
        if (!rule->on_host && (with_preferences || !rule->preferred) &&
            !allows_one_more(ledger, rule, link, site))
            return rule;
    }
    return NULL;
}

static bool holds_in(const struct ledger *ledger, const struct rule *rule, int32_t domain,
                     int32_t floor)
{
    const struct counter *counter = &ledger->counters[rule->first_counter + domain];

    if (counter->carrying == 0 || counter->arriving == 0)
        return true;
    if (rule->kind != RULE_TOGETHER)
        return counter->matching - floor <= rule->limit;
    /* Either a pod that needed nobody is here, or the group that follows itself is here whole. */
    return counter->matching > counter->self_matched ||
           (counter->matching > 0 && counter->matching == matching_everywhere(ledger, rule));
}

bool ledger_rule_holds_in(const struct ledger *ledger, const struct rule *rule, int32_t domain)
{
    return holds_in(ledger, rule, domain, floor_of(ledger, rule));
}

const struct rule *ledger_broken_rule(const struct ledger *ledger, int32_t class,
                                      bool with_preferences)
{
    LIST_EACH(link, ledger->problem->classes.items[class].domain_links) {
        const struct rule *rule = &ledger->problem->rules.items[link->rule];
        if (rule->on_host || (rule->preferred && !with_preferences))
            continue;
        int32_t floor = floor_of(ledger, rule);
        for (int32_t domain = 0; domain < rule->topology->domain_count; domain++) {
            if (!holds_in(ledger, rule, domain, floor))
                return rule;
        }
    }
    return NULL;
}

static bool may_shift(const struct ledger *ledger, const struct pod_class *class, int32_t from_site,
                      int32_t to_site)
{
    const struct cell *from = class_cell(class, from_site);
    const struct cell *to = class_cell(class, to_site);

    if (class->rooted || !to || (from && to->tier != NONE && to->tier < from->tier))
        return false;
    for (size_t i = 0; ledger->lane_count > 1 && i < class->domain_links.count; i++) {
        uint32_t rule = (uint32_t) class->domain_links.items[i].rule;
        if ((rule + ledger->lane_rotation) % ledger->lane_count != ledger->lane)
            return false;
    }
    return true;
}

bool ledger_shift(struct ledger *ledger, int32_t class_index, int32_t from_site, int32_t to_site)
{
    const struct pod_class *class = &ledger->problem->classes.items[class_index];
    size_t mark = ledger->journal.count;

    if (class->cell_of_site[from_site] == class->cell_of_site[to_site])
        return true;
    if (!may_shift(ledger, class, from_site, to_site))
        return false;
    ledger_enter_pods(ledger, class_index, from_site, -1);
    if (!ledger_obstacle(ledger, class_index, to_site, true)) {
        ledger_enter_pods(ledger, class_index, to_site, 1);
        if (!ledger_broken_rule(ledger, class_index, true))
            return true;
    }
    ledger_undo(ledger, mark);
    return false;
}
