/* surge.h - gives a Deployment's only replica a Ready successor before it is evicted.
 *
 * The pod loses the label by which its ReplicaSet knows it. The ReplicaSet makes another, while
 * Services, which select other labels, go on using the old one. The Deployment is not touched, so
 * nothing fights a GitOps tool or an autoscaler, and the successor is of the class that was
 * planned.
 */
#pragma once

#include "launcher/claim/drain.h"

/* Whether the pod asks for this, and can have it. */
bool surge_applies(const struct launcher *self, const struct view_pod *pod, struct arena *arena);

/* Returns whether the pod's eviction must still wait. */
bool surge_advance(struct launcher *self, const struct drain *drain, const struct view_pod *pod,
                   struct turn *turn);
