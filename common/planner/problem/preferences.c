#include "planner/problem/preferences.h"

/* The preferred terms that go before `term`; with NULL, all of them. */
static int32_t terms_before(const struct affinity_terms *terms, const struct affinity_term *term)
{
    int32_t count = 0;
    LIST_EACH(other, *terms) {
        count += other->weight > 0 && (!term || other->weight > term->weight ||
                                       (other->weight == term->weight && other < term));
    }
    return count;
}

int32_t preference_rank_of_affinity(const struct pod_shape *shape, const struct affinity_term *term)
{
    return terms_before(&shape->affinity, term);
}

int32_t preference_rank_of_anti_affinity(const struct pod_shape *shape,
                                         const struct affinity_term *term)
{
    return terms_before(&shape->affinity, NULL) + terms_before(&shape->anti_affinity, term);
}

int32_t preference_rank_of_node(const struct pod_shape *shape,
                                const struct node_preference *preference)
{
    int32_t rank = preference_rank_of_anti_affinity(shape, NULL);
    LIST_EACH(other, shape->node_preferences) {
        rank += !preference || other->weight > preference->weight ||
                (other->weight == preference->weight && other < preference);
    }
    return rank;
}

int32_t preference_rank_of_spread(const struct pod_shape *shape, const struct spread *spread)
{
    int32_t rank = preference_rank_of_node(shape, NULL);
    LIST_EACH(other, shape->spreads)
        rank += !other->required && (!spread || other < spread);
    return rank;
}

int32_t preferences_count(const struct pod_shape *shape)
{
    return preference_rank_of_spread(shape, NULL);
}
