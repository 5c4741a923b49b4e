#include "planner/problem/host_rules.h"

enum {
    SHARED_RULES_MAX = 32
};

/* The rules that a newcomer shares with a node's pods: few, even when it has hundreds. */
struct meeting {
    size_t count; /* above the maximum when there were too many to note */
    const struct link *links[SHARED_RULES_MAX]; /* the newcomer's */
    struct host_tally tallies[SHARED_RULES_MAX];
};

static const struct link *find_link(const struct links *links, int32_t rule)
{
    const struct link *first = links->items;

    for (size_t count = links->count; count > 1; count -= count / 2)
        first += first[count / 2].rule <= rule ? count / 2 : 0;
    return first && first->rule == rule ? first : NULL;
}

static void tally_lot(const struct problem *problem, const struct lot *lot, const struct link *link,
                      bool arriving, struct host_tally *tally)
{
    tally->matching += link->matches ? lot->count : 0;
    if (link->carries && (arriving || rule_binds_newcomers(&problem->rules.items[link->rule])))
        tally->carrying += lot->count;
    if (link->carries && link->matches && arriving)
        tally->self_matched += lot->count;
}

static void tally_lots(const struct problem *problem, const struct lots *lots, bool arriving,
                       int32_t rule, struct host_tally *tally)
{
    LIST_EACH(lot, *lots) {
        const struct link *link = find_link(&problem->classes.items[lot->class].host_links, rule);
        if (link)
            tally_lot(problem, lot, link, arriving, tally);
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

static int32_t room_under(const struct problem *problem, const struct link *link,
                          struct host_tally tally)
{
    const struct rule *rule = &problem->rules.items[link->rule];

    if ((!link->carries && tally.carrying == 0) || rule->kind == RULE_TOGETHER)
        return INT32_MAX;
    if (link->matches)
        return MAX(rule->limit - tally.matching, 0);
    return tally.matching <= rule->limit ? INT32_MAX : 0;
}

/* NULL when the meeting is full. */
static struct host_tally *tally_in(struct meeting *meeting, const struct link *link)
{
    size_t at = 0;

    while (at < MIN(meeting->count, SHARED_RULES_MAX) && meeting->links[at] != link)
        at++;
    if (at == SHARED_RULES_MAX) {
        meeting->count = SHARED_RULES_MAX + 1;
        return NULL;
    }
    if (at == meeting->count) {
        meeting->links[meeting->count++] = link;
        meeting->tallies[at] = (struct host_tally){0};
    }
    return &meeting->tallies[at];
}

static void meet(const struct problem *problem, const struct pod_class *class,
                 const struct lots *lots, bool arriving, struct meeting *meeting)
{
    LIST_EACH(lot, *lots) {
        if (!(lot->rule_mask & class->rule_mask))
            continue;
        const struct links *theirs = &problem->classes.items[lot->class].host_links;
        bool by_theirs = theirs->count < class->host_links.count;
        LIST_EACH(link, *(by_theirs ? theirs : &class->host_links)) {
            const struct link *other =
                find_link(by_theirs ? &class->host_links : theirs, link->rule);
            struct host_tally *tally = other ? tally_in(meeting, by_theirs ? other : link) : NULL;
            if (tally)
                tally_lot(problem, lot, by_theirs ? link : other, arriving, tally);
        }
    }
}

static int32_t room_rule_by_rule(const struct problem *problem, const struct host *host,
                                 const struct lots *arrivals, int32_t class,
                                 const struct rule **tightest)
{
    int32_t room = INT32_MAX;

    *tightest = NULL;
    LIST_EACH(link, problem->classes.items[class].host_links) {
        int32_t allowed =
            room_under(problem, link, host_rules_tally(problem, host, arrivals, link->rule));
        if (allowed < room) {
            room = allowed;
            *tightest = &problem->rules.items[link->rule];
        }
    }
    return room;
}

int32_t host_rules_room(const struct problem *problem, const struct host *host,
                        const struct lots *arrivals, int32_t class)
{
    const struct pod_class *newcomer = &problem->classes.items[class];
    int32_t room = newcomer->most_per_node;
    const struct rule *tightest;
    struct meeting meeting;

    if (!newcomer->rule_mask)
        return room;
    meeting.count = 0;
    meet(problem, newcomer, &host->residents, false, &meeting);
    meet(problem, newcomer, arrivals, true, &meeting);
    if (meeting.count > SHARED_RULES_MAX)
        return room_rule_by_rule(problem, host, arrivals, class, &tightest);
    for (size_t i = 0; i < meeting.count; i++) {
        int32_t allowed = room_under(problem, meeting.links[i], meeting.tallies[i]);
        room = MIN(room, allowed);
    }
    return room;
}

const struct rule *host_rules_obstacle(const struct problem *problem, const struct host *host,
                                       const struct lots *arrivals, int32_t class)
{
    const struct rule *tightest;

    return room_rule_by_rule(problem, host, arrivals, class, &tightest) == 0 ? tightest : NULL;
}
