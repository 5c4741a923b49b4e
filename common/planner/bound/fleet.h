/* fleet.h - a bound from the fact that nodes come whole.
 *
 * Any plan's nodes must add up to the room that the pods need, to the number that their limits
 * need, and to their value. The cheapest set that does is found by enumeration, which is within
 * reach for just the small problems whose linear bound is weak.
 */
#pragma once

#include "planner/bound/relaxation.h"
#include "planner/search/effort.h"

/* Values for the items, and the most that a node of each type could hold of them. */
struct valuation {
    double *values;
    double *ceilings;
    double spare_ceiling;
};

/* The price of the cheapest such set, or `known` if none is cheaper; 0 when the effort runs out. */
double fleet_least_price(const struct relaxation *relaxation, const struct valuation *valuation,
                         double known, struct effort *effort);
