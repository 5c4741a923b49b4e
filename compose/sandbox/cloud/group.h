/* group.h - Auto Scaling groups in the simulated cloud.
 *
 * A moment after its capacity and its desired capacity come to differ, a group launches into its
 * emptiest zone or terminates its oldest instances. A launch that fails is recorded as an activity
 * and tried again a minute later.
 */
#pragma once

#include "sandbox/cloud/instance.h"

/* Which of its types a group launches. Each falls back on the next when one has no capacity. */
enum delivery {
    DELIVER_FIRST,
    DELIVER_SMALLEST,
    DELIVER_LARGEST,
    DELIVER_RANDOM,
    DELIVER_NONE,
    DELIVERY_COUNT,
};

struct cloud_group_type {
    const struct instance_type *type;
    int64_t weight; /* 0 when the group has no weights, and every instance counts as 1 */
};

struct cloud_group_activity {
    const char *id;
    const char *description;
    const char *failure; /* NULL when it succeeded */
    int64_t unix_ms;
};

/* All that it points at is in the cloud's arena. */
struct cloud_group {
    const char *name;
    LIST(struct cloud_group_type) types;
    LIST(struct cloud_subnet *) subnets;
    bool spot;
    struct labels tags;
    const char *node_labels; /* as the kubelet's flags take them; each may be NULL */
    const char *node_taints;
    const char *hook; /* the name of a termination hook, or NULL */
    int64_t hook_timeout_ms;
    enum delivery delivery;
    int64_t min_size;
    int64_t max_size;
    int64_t desired_capacity;

    /* Set by cloud_group_add. */
    const char *template_name;
    LIST(struct cloud_group_activity) activities; /* oldest first */
    int64_t act_unix_ms;
};

/* "smallest" */
const char *delivery_name(enum delivery delivery);

/* Copies the struct, which needs a new name, a type and a subnet, and gives it a launch template.
 */
struct cloud_group *cloud_group_add(struct cloud *cloud, const struct cloud_group *given);
/* NULL when there is none of that name. */
struct cloud_group *cloud_group_find(const struct cloud *cloud, const char *name);

void cloud_group_set_desired(struct cloud *cloud, struct cloud_group *group, int64_t capacity);
int64_t cloud_group_weight_of(const struct instance *instance);
/* Terminates one of a group's instances, after its hook if there is one. */
const struct cloud_group_activity *cloud_group_remove(struct cloud *cloud,
                                                      struct instance *instance);

/* For cloud.c. */
void cloud_group_advance(struct cloud *cloud, struct cloud_group *group);
