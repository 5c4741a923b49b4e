/* notice.h - the EventBridge events that the simulated cloud puts on the cluster's queue. */
#pragma once

#include "sandbox/cloud/cloud.h"

/* An event from EC2 whose detail names only the instance. */
void notice_instance(struct cloud *cloud, const struct instance *instance, const char *detail_type);
void notice_state_change(struct cloud *cloud, const struct instance *instance);
void notice_scheduled_change(struct cloud *cloud, const struct instance *instance);
/* The instance waits at its group's termination hook. */
void notice_lifecycle_action(struct cloud *cloud, const struct instance *instance);
