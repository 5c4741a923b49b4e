/* promise.h - which pods a claim was bought for, so that nothing is bought for them twice.
 *
 * A claim's annotation holds counts by shape, such as "00c0ffee12345678=3,9a41d07be2f3c655=1". It
 * is written with the claim, and removed once the node is open to all. A count is used up by the
 * pods of that shape that are bound to the claim's node. What is left goes to waiting pods: first
 * those already steered there, then the oldest. Solver and launcher both use this one rule.
 */
#pragma once

#include "proto/plan.h"
#include "view/view.h"

#define ANNOTATION_PROMISED_PODS "stowage.dev/promised-pods"

struct promises {
    LIST_OF(struct shape_count);
};

/* Malformed entries are skipped. */
struct promises promises_of_claim(struct arena *arena, const struct doc *claim);
/* The annotation's value. Counts of one shape are summed. */
const char *promises_format(struct arena *arena, const struct shape_count *counts, size_t count);

struct promised_pod {
    const struct view_pod *pod;
    const struct view_object *claim;
    bool steered; /* it already has the toleration whose value is the claim's name */
};

struct promised_pods {
    LIST_OF(struct promised_pod);
};

/* Every waiting pod that a claim is for; those of one claim are adjacent. A pod waits when it is
 * unbound, or must leave a node that is going. Claims that are being deleted promise nothing. */
struct promised_pods promises_assign(struct arena *arena, const struct view *view);
