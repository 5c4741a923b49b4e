/* budgets.h - PodDisruptionBudgets in the modelled cluster: their status, and what they forbid.
 *
 * The pods that a budget expects are those it selects that are not terminating, which is the
 * workload's scale as long as its controller keeps up.
 */
#pragma once

#include "simulator/kube/store.h"

/* A pod that is pending or already terminating may always be evicted. */
bool budgets_allow_eviction(const struct store *store, const struct version *pod);
void budgets_update_status(struct store *store, int64_t now_unix_ms);

/* Whether it runs and is not terminating. */
bool pod_is_healthy(const struct version *pod);
