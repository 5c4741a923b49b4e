/* matcher.h - finds the variants that a label selector matches, without trying them all. */
#pragma once

#include "planner/problem/compiler.h"

struct variant_list {
    LIST_OF(struct variant *);
};

struct matcher {
    struct compiler *compiler;
    struct map by_key;           /* a label key -> a map from its values to variant lists */
    struct map namespace_labels; /* by name */
};

void matcher_init(struct matcher *matcher, struct compiler *compiler);
void matcher_release(struct matcher *matcher);

/* Replaces the heap list `found` with a superset of the variants that the selector matches. */
void matcher_candidates(struct matcher *matcher, const struct selector *selector,
                        struct variant_list *found);

bool matcher_term_matches(const struct matcher *matcher, const struct affinity_term *term,
                          const struct pod_shape *shape);
