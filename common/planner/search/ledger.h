/* ledger.h - what a packing uses of things that span nodes: topology domains and caps.
 *
 * A pod is entered in a cell before it has a node, and stays entered while it is moved from one
 * node to another. So the rules over zones hold at every moment, and packing can ignore them until
 * it wants a pod in another cell. Every change is journalled, so that a trial can be undone.
 */
#pragma once

#include "planner/problem/problem.h"

struct counter {
    int32_t matching;
    int32_t carrying;     /* pods that hold others to the rule */
    int32_t arriving;     /* arrivals that carry or match it */
    int32_t self_matched; /* arrivals that do both */
};

enum entry_kind {
    ENTRY_ARRIVAL,
    ENTRY_RESIDENT,
    ENTRY_NODE,
};

struct entry {
    enum entry_kind kind;
    int32_t subject; /* a class, or a host */
    int32_t site;
    int32_t count; /* negative to take out */
};

struct ledger {
    const struct problem *problem;
    struct counter *counters;
    int64_t *cap_room;
    LIST(struct entry) journal;
    /* Threads that work at once each shift pods under different rules. */
    uint32_t lane;
    uint32_t lane_count;
    uint32_t lane_rotation;
};

/* With the nodes that exist, and their pods, entered. */
void ledger_init(struct ledger *ledger, const struct problem *problem);
/* A copy with an empty journal, and with one of `lane_count` shares of the caps and rules. */
void ledger_fork(struct ledger *copy, const struct ledger *ledger, uint32_t lane,
                 uint32_t lane_count);
void ledger_release(struct ledger *ledger);

void ledger_enter(struct ledger *ledger, struct entry entry);
void ledger_enter_pods(struct ledger *ledger, int32_t class, int32_t site, int32_t count);
/* Takes the journal back to an earlier length. */
void ledger_undo(struct ledger *ledger, size_t mark);

bool ledger_has_cap_room(const struct ledger *ledger, const struct host *host);

/* The first rule against one more pod of the class here, judged as kube-scheduler would; or NULL.
 */
const struct rule *ledger_obstacle(const struct ledger *ledger, int32_t class, int32_t site,
                                   bool with_preferences);
/* The first of the class's rules that is broken in some domain, or NULL. */
const struct rule *ledger_broken_rule(const struct ledger *ledger, int32_t class,
                                      bool with_preferences);
bool ledger_rule_holds_in(const struct ledger *ledger, const struct rule *rule, int32_t domain);

/* Moves one pod to the cell of another site, if every rule still holds and no weight is lost. */
bool ledger_shift(struct ledger *ledger, int32_t class_index, int32_t from_site, int32_t to_site);

/* NULL where the site is in none of the rule's domains. */
static inline struct counter *ledger_counter(const struct ledger *ledger, const struct rule *rule,
                                             int32_t site)
{
    int32_t domain = rule->topology ? rule->topology->domain_of_site[site] : 0;
    return domain == NONE ? NULL : &ledger->counters[rule->first_counter + domain];
}
