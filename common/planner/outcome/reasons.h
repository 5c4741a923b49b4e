/* reasons.h - why pods were left without a node. */
#pragma once

#include "planner/outcome/draft.h"

/* Adds a refusal for each of `pods` and for each unplannable pod. The ledger is the final one. */
void reasons_give(struct draft *draft, const struct ledger *ledger, const struct indexes *pods);
