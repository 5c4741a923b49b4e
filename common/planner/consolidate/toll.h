/* toll.h - the price of disruption.
 *
 * To the search, a node that exists is one more host, and keeping it costs what it really costs
 * less a toll. So it goes only if what replaces it is cheaper by more than the toll, which is the
 * minimum saving, plus the overlap and the evictions spread over the payback horizon.
 */
#pragma once

#include "planner/problem/problem.h"

struct tolls {
    bool merging; /* no tolls, and only nodes that may be merged at an equal price can go */
    int64_t cost_per_move; /* on top, to ration the pods that may move */
};

/* In microdollars per hour. */
double toll_of_node(const struct plan_settings *settings, const struct node_charge *charge);
double toll_of_eviction(const struct plan_settings *settings, const struct pod *pod);

/* Sets the cost of every node of the problem. */
void tolls_levy(struct problem *problem, const struct plan_settings *settings, struct tolls tolls);
