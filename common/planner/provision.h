/* provision.h - places the pending pods, on the nodes that exist and on new ones. */
#pragma once

#include "planner/search/solution.h"

/* It points into itself, so it stays where it was begun. */
struct provision {
    struct arena arena;
    uint8_t *relaxation; /* for each pod */
    struct problem problem;
    struct guide guide;
    struct search search;
    struct solution solution;
};

/* Makes the first plan, relaxing the preferences of pods that find no place until they do.
 * The effort is only counted, and must have no limit. */
void provision_begin(struct provision *provision, const struct cluster *cluster,
                     const struct supply *supply, struct effort *effort);
void provision_release(struct provision *provision);
