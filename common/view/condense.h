/* condense.h - chooses the pods of a condensed capture. Private to this library.
 *
 * A bound pod is left out when its shape is plain, no rule of any waiting pod selects it, and its
 * node is neither leaving nor promised anything. The work goes by shapes and nodes, whose sums the
 * view keeps, so it does not grow with the pods that are left out.
 */
#pragma once

#include "model/inventory.h"
#include "view/view.h"

/* Fills in inventory->pods, and maps node names to the requests of the pods left out. */
void condense_pods(struct arena *arena, struct view *view, struct inventory *inventory,
                   struct map *folded);
