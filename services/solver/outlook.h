/* outlook.h - what a search for replacements tells people: the cluster's cost, bound and possible
 * saving as metrics and status, and why each node stays, for the launcher to raise as events. */
#pragma once

#include "solver/solve.h"

/* Set `cluster` and leave the rest zero. */
struct outlook {
    const char *cluster;
    struct map told; /* node name to the reason last sent, on the heap */
    int64_t retell_ms;
};

void outlook_report(struct outlook *self, struct turn *turn, const struct solve *solve);
/* For when another solver takes over. */
void outlook_withdraw(const struct outlook *self, struct turn *turn);
void outlook_release(struct outlook *self);
