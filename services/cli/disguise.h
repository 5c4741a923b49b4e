/* disguise.h - Kubernetes objects with their names replaced, so that they can be shared.
 *
 * Every word of every name, label and taint becomes a token (x1, x2, ...) in order of first
 * appearance, the same throughout, so selectors match as before and the plan is the same. Text is
 * kept only where it is known to be public: quantities, times, the API's own words, and labels
 * such as instance type and zone. The table of tokens is never written out.
 */
#pragma once

#include "base/map.h"
#include "document/document.h"

/* A zeroed one is ready. */
struct disguise {
    struct arena arena;
    struct map tokens; /* by word */
};

/* Changes the object in place; new text goes in `arena`. */
void disguise_object(struct disguise *self, struct arena *arena, struct doc *object);
void disguise_release(struct disguise *self);
