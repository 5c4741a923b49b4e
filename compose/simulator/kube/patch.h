/* patch.h - the two kinds of JSON patch that the modelled API server takes. Both work in place. */
#pragma once

#include "document/document.h"

/* RFC 7386. */
void patch_merge(struct arena *arena, struct doc *object, const struct doc *patch);
/* RFC 6902's test, add, replace and remove; an array can only be appended to or have an element
 * replaced or removed. False when an operation fails, leaving the object half patched. */
MUST_USE bool patch_apply(struct arena *arena, struct doc *object, const struct doc *operations);
