/* autoscaling.h - Auto Scaling groups. See reply.h for paging and errors; calls without a reader
 * are read with aws_read_done.
 */
#pragma once

#include "aws/ec2.h"

/* Those with these names (50 at most) or, given none, those that pass the tag filters. */
struct http_request autoscaling_describe_groups(struct arena *arena, const struct strings *names,
                                                const struct ec2_filters *filters,
                                                const char *token);
/* Appends to the array `groups`. Each is as `aws autoscaling describe-auto-scaling-groups` prints
 * it, less the fields that do not bear on planning. */
MUST_USE bool autoscaling_describe_groups_read(struct arena *arena, const struct http_reply *reply,
                                               struct doc *groups, const char **next_token,
                                               struct error *err);

/* What a launch template or a launch configuration says of the instances made from it. */
struct launch_source {
    const char *instance_type; /* NULL when it leaves that open */
    bool spot;
};

/* `specification` is a group's: LaunchTemplateId or LaunchTemplateName, and Version. */
struct http_request ec2_describe_template_version(struct arena *arena,
                                                  const struct doc *specification);
MUST_USE bool ec2_describe_template_version_read(struct arena *arena,
                                                 const struct http_reply *reply,
                                                 struct launch_source *source, struct error *err);
struct http_request autoscaling_describe_configuration(struct arena *arena, const char *name);
MUST_USE bool autoscaling_describe_configuration_read(struct arena *arena,
                                                      const struct http_reply *reply,
                                                      struct launch_source *source,
                                                      struct error *err);

struct scaling_activity {
    const char *id;
    const char *message; /* why it failed; "" when there is no word */
    int64_t started_unix_ms;
    bool launches; /* rather than terminates */
    bool failed;
};

struct scaling_activities {
    LIST_OF(struct scaling_activity);
};

/* The latest few, newest first. */
struct http_request autoscaling_describe_activities(struct arena *arena, const char *group);
MUST_USE bool autoscaling_describe_activities_read(struct arena *arena,
                                                   const struct http_reply *reply,
                                                   struct scaling_activities *activities,
                                                   struct error *err);

/* An absolute figure, so repeating the call adds nothing. It ignores the group's cooldown. */
struct http_request autoscaling_set_desired_capacity(struct arena *arena, const char *group,
                                                     int64_t capacity);
/* Lowers the desired capacity too, so that the instance is not replaced. */
struct http_request autoscaling_terminate_instance(struct arena *arena, const char *instance_id);
/* Lets a termination that waits at the hook go on. */
struct http_request autoscaling_complete_hook(struct arena *arena, const char *group,
                                              const char *hook, const char *instance_id);
