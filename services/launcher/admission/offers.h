/* offers.h - picks offerings for a node that no solver plans: one of a pool with a fixed size, or
 * one whose claim was written by hand. There are no pods to pack, so the cheapest that fits will
 * do.
 */
#pragma once

#include "launcher/state.h"
#include "proto/plan.h"

/* The cheapest, and then others of its zone and capacity type within the margin. `requests` may be
 * NULL. ERROR_RETRY while the catalog has yet to come. */
MUST_USE bool offers_pick(struct launcher *self, const struct node_pool *pool,
                          const struct resources *requests, struct turn *turn,
                          struct plan_offer_list *offers, struct error *err);

/* The most that EC2 may charge in place of this offer. */
int64_t offer_price_ceiling(const struct launcher *self, const struct plan_offer *planned);
