/* doubts.h - what a manifest may say, but probably does not mean: a misspelt field, 512m of memory.
 *
 * Kubernetes drops unknown fields, so such a slip is silent there, and changes the plan. Each doubt
 * names the line and the field, and gives the likely meaning.
 */
#pragma once

#include "base/list.h"
#include "document/document.h"

/* For an object that its reader has accepted. Appends to `doubts`. */
void object_doubts(struct arena *arena, const char *kind, const struct doc *object,
                   struct strings *doubts);
