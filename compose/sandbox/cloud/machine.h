/* machine.h - what an instance's kubelet would tell Kubernetes, going by its user data.
 *
 * It understands AL2023's NodeConfig, Bottlerocket's TOML, and the kubelet flags of a bootstrap
 * script. Sizes follow the instance type, the disks and the kubelet's settings.
 */
#pragma once

#include "sandbox/cloud/cloud.h"

/* A Node object. Its GPUs and other devices are not in it, since only a device plugin reports
 * those: they are put into `devices`, an object of quantities. */
struct doc *machine_node(struct arena *arena, const struct cloud *cloud,
                         const struct instance *instance, struct doc *devices);
