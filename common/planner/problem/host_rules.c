#include "planner/problem/host_rules.h"

static const struct link *find_link(const struct links *links, int32_t rule)
{
    size_t low = 0, high = links->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (links->items[middle].rule == rule)
            return &links->items[middle];
        if (links->items[middle].rule < rule)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void tally_lots(const struct problem *problem, const struct lots *lots, bool arriving,
                       int32_t rule, struct host_tally *tally)
{
    uint64_t bit = problem->rules.items[rule].bit;

    LIST_EACH(lot, *lots) {
        const struct link *link =
            lot->rule_mask & bit ? find_link(&problem->classes.items[lot->class].host_links, rule)
                                 : NULL;
        if (!link)
            continue;
        tally->matching += link->matches ? lot->count : 0;
        if (link->carries && (arriving || rule_binds_newcomers(&problem->rules.items[rule])))
            tally->carrying += lot->count;
        if (link->carries && link->matches && arriving)
            tally->self_matched += lot->count;
    }
}

struct host_tally host_rules_tally(const struct problem *problem, const struct host *host,
                                   const struct lots *arrivals, int32_t rule)
{
    struct host_tally tally = {0};

    tally_lots(problem, &host->residents, false, rule, &tally);
    tally_lots(problem, arrivals, true, rule, &tally);
    return tally;
}

static int32_t room_under(const struct rule *rule, const struct link *link, struct host_tally tally)
{
    if (rule->kind == RULE_TOGETHER || (!link->carries && tally.carrying == 0))
        return INT32_MAX;
    if (link->matches)
        return MAX(rule->limit - tally.matching, 0);
    return tally.matching <= rule->limit ? INT32_MAX : 0;
}

int32_t host_rules_room(const struct problem *problem, const struct host *host,
                        const struct lots *arrivals, int32_t class)
{
    const struct links *links = &problem->classes.items[class].host_links;
    int32_t room = INT32_MAX;
    uint64_t present = 0;

    if (links->count == 0)
        return room;
    LIST_EACH(lot, host->residents)
        present |= lot->rule_mask;
    LIST_EACH(lot, *arrivals)
        present |= lot->rule_mask;
    for (size_t i = 0; i < links->count && room > 0; i++) {
        const struct link *link = &links->items[i];
        const struct rule *rule = &problem->rules.items[link->rule];
        struct host_tally tally = {0};
        if (present & rule->bit)
            tally = host_rules_tally(problem, host, arrivals, link->rule);
        int32_t allowed = room_under(rule, link, tally);
        room = MIN(room, allowed);
    }
    return room;
}

const struct rule *host_rules_obstacle(const struct problem *problem, const struct host *host,
                                       const struct lots *arrivals, int32_t class)
{
    LIST_EACH(link, problem->classes.items[class].host_links) {
        const struct rule *rule = &problem->rules.items[link->rule];
        if (room_under(rule, link, host_rules_tally(problem, host, arrivals, link->rule)) == 0)
            return rule;
    }
    return NULL;
}
