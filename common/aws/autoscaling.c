#include "aws/autoscaling.h"

#include <fnmatch.h>
#include <string.h>

#include "aws/request.h"
#include "base/text.h"
#include "base/timestamp.h"

struct http_request autoscaling_describe_groups(struct arena *arena, const struct strings *names,
                                                const struct ec2_filters *filters,
                                                const char *token)
{
    struct doc *parameters = aws_page(arena, 0, token);

    aws_put_int(arena, parameters, "MaxRecords", 100);
    aws_put_strings(arena, parameters, "AutoScalingGroupNames", names);
    LIST_EACH(filter, *filters) {
        struct doc *item = aws_put_item(arena, parameters, "Filters");
        aws_put(arena, item, "Name", filter->name);
        aws_put_strings(arena, item, "Values", &filter->values);
    }
    return aws_request(arena, AWS_AUTOSCALING, "DescribeAutoScalingGroups", parameters);
}

/* The members to keep, by the name of what holds them. What is not listed here is kept whole. */
static const struct label kept_members[] = {
    {"AutoScalingGroups",
     "AutoScalingGroupName MinSize MaxSize DesiredCapacity DesiredCapacityType "
     "AvailabilityZones LaunchConfigurationName LaunchTemplate "
     "MixedInstancesPolicy Instances SuspendedProcesses Status Tags"},
    {"Instances", "InstanceId InstanceType AvailabilityZone LifecycleState WeightedCapacity "
                  "ProtectedFromScaleIn"},
    {"SuspendedProcesses", "ProcessName"},
    {"Tags", "Key Value"},
};

static struct strings members_of(struct arena *arena, const char *holder)
{
    for (size_t i = 0; i < ARRAY_COUNT(kept_members); i++) {
        if (text_equal(kept_members[i].key, holder))
            return strings_split(arena, kept_members[i].value, ' ');
    }
    return (struct strings){0};
}

/* XML has only text. WeightedCapacity is text in JSON too. */
static enum doc_type type_of(const char *key, const char *text)
{
    static const char *const numbers[] = {"M[ia][nx]",    "M[ia][nx]Size", "DesiredCapacity",
                                          "*Percentage*", "*BaseCapacity", "SpotInstancePools"};
    double number = 0;

    if (text_equal(key, "ProtectedFromScaleIn") || text_equal(key, "RequireHibernateSupport"))
        return text_equal(text, "true") || text_equal(text, "false") ? DOC_BOOL : DOC_STRING;
    for (size_t i = 0; key && i < ARRAY_COUNT(numbers); i++) {
        if (fnmatch(numbers[i], key, 0) == 0 && text_to_double(text, &number))
            return DOC_NUMBER;
    }
    return DOC_STRING;
}

static void put_scalar(struct arena *arena, struct doc *parent, const struct doc *value)
{
    const char *key = parent->type == DOC_OBJECT ? value->key : NULL;
    enum doc_type type = type_of(key, value->text);
    double number = 0;

    if (type == DOC_NUMBER && text_to_double(value->text, &number))
        doc_put_double(arena, parent, key, number);
    else if (type == DOC_BOOL)
        doc_put_bool(arena, parent, key, text_equal(value->text, "true"));
    else if (value->text[strspn(value->text, " \r\n\t")] || text_equal(key, "Value"))
        doc_put_text(arena, parent, key, value->text); /* else an empty list or object */
}

static void copy_kept(struct arena *arena, struct doc *to, const struct doc *from,
                      const struct strings *kept)
{
    DOC_EACH(child, from) {
        const char *key = from->type == DOC_OBJECT ? child->key : NULL;
        if (key && kept->count > 0 && !strings_contain(kept, key))
            continue;
        struct strings inner = key ? members_of(arena, key) : *kept;
        if (doc_text(child))
            put_scalar(arena, to, child);
        else if (child->type == DOC_ARRAY)
            copy_kept(arena, doc_put_array(arena, to, key), child, &inner);
        else
            copy_kept(arena, doc_put_object(arena, to, key), child, &inner);
    }
}

MUST_USE static bool read_list(struct arena *arena, const struct http_reply *reply,
                               const char *action, const char *name, const struct doc **items,
                               const char **next_token, struct error *err)
{
    struct doc *result = NULL;

    if (!aws_read_xml(arena, reply, action, &result, err))
        return false;
    *next_token = aws_text(result, "NextToken");
    return aws_require_list(result, name, items, err) || error_wrap(err, "%s", action);
}

bool autoscaling_describe_groups_read(struct arena *arena, const struct http_reply *reply,
                                      struct doc *groups, const char **next_token,
                                      struct error *err)
{
    struct strings kept = members_of(arena, "AutoScalingGroups");
    const struct doc *items = NULL;
    const char *text = NULL;

    if (!read_list(arena, reply, "DescribeAutoScalingGroups", "AutoScalingGroups", &items,
                   next_token, err))
        return false;
    DOC_EACH(item, items) {
        if (!aws_require(item, "AutoScalingGroupName", &text, err) ||
            !aws_require(item, "DesiredCapacity", &text, err))
            return error_wrap(err, "DescribeAutoScalingGroups");
    }
    copy_kept(arena, groups, items, &kept);
    return true;
}

struct http_request ec2_describe_template_version(struct arena *arena,
                                                  const struct doc *specification)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    const char *id = aws_text(specification, "LaunchTemplateId");

    aws_put(arena, parameters, "LaunchTemplateId", id);
    aws_put(arena, parameters, "LaunchTemplateName",
            id ? NULL : aws_text(specification, "LaunchTemplateName"));
    aws_put(arena, parameters, "LaunchTemplateVersion.1",
            text_or(aws_text(specification, "Version"), "$Default"));
    return aws_request(arena, AWS_EC2, "DescribeLaunchTemplateVersions", parameters);
}

bool ec2_describe_template_version_read(struct arena *arena, const struct http_reply *reply,
                                        struct launch_source *source, struct error *err)
{
    const struct doc *items = NULL;
    const char *unpaged = NULL;

    if (!ec2_read_page(arena, reply, "DescribeLaunchTemplateVersions", "launchTemplateVersionSet",
                       &items, &unpaged, err))
        return false;
    const struct doc *data = doc_get(doc_first(items), "launchTemplateData");
    source->instance_type = aws_text(data, "instanceType");
    source->spot = text_equal(aws_text(data, "instanceMarketOptions.marketType"), "spot");
    return doc_first(items) || error_set(err, ERROR_NOT_FOUND, "no such launch template version");
}

struct http_request autoscaling_describe_configuration(struct arena *arena, const char *name)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    doc_put_text(arena, doc_put_array(arena, parameters, "LaunchConfigurationNames"), NULL, name);
    return aws_request(arena, AWS_AUTOSCALING, "DescribeLaunchConfigurations", parameters);
}

bool autoscaling_describe_configuration_read(struct arena *arena, const struct http_reply *reply,
                                             struct launch_source *source, struct error *err)
{
    const struct doc *items = NULL;
    const char *unpaged = NULL;

    if (!read_list(arena, reply, "DescribeLaunchConfigurations", "LaunchConfigurations", &items,
                   &unpaged, err))
        return false;
    source->instance_type = aws_text(doc_first(items), "InstanceType");
    source->spot = aws_text(doc_first(items), "SpotPrice") != NULL;
    return doc_first(items) || error_set(err, ERROR_NOT_FOUND, "no such launch configuration");
}

static struct doc *about_group(struct arena *arena, const char *group)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "AutoScalingGroupName", group);
    return parameters;
}

struct http_request autoscaling_describe_activities(struct arena *arena, const char *group)
{
    struct doc *parameters = about_group(arena, group);
    aws_put_int(arena, parameters, "MaxRecords", 20);
    return aws_request(arena, AWS_AUTOSCALING, "DescribeScalingActivities", parameters);
}

bool autoscaling_describe_activities_read(struct arena *arena, const struct http_reply *reply,
                                          struct scaling_activities *activities, struct error *err)
{
    const struct doc *items = NULL;
    const char *older = NULL;

    if (!read_list(arena, reply, "DescribeScalingActivities", "Activities", &items, &older, err))
        return false;
    DOC_EACH(item, items) {
        const char *status = aws_text(item, "StatusCode");
        struct scaling_activity activity = {
            .id = aws_text(item, "ActivityId"),
            .message = text_or(aws_text(item, "StatusMessage"), ""),
            .started_unix_ms = timestamp_or_zero(aws_text(item, "StartTime")),
            .launches = !text_starts_with(aws_text(item, "Description"), "Terminating"),
            .failed = text_equal(status, "Failed") || text_equal(status, "Cancelled"),
        };
        if (activity.id)
            LIST_PUSH(arena, *activities, activity);
    }
    return true;
}

struct http_request autoscaling_set_desired_capacity(struct arena *arena, const char *group,
                                                     int64_t capacity)
{
    struct doc *parameters = about_group(arena, group);
    aws_put_int(arena, parameters, "DesiredCapacity", capacity);
    aws_put(arena, parameters, "HonorCooldown", "false");
    return aws_request(arena, AWS_AUTOSCALING, "SetDesiredCapacity", parameters);
}

struct http_request autoscaling_terminate_instance(struct arena *arena, const char *instance_id)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "InstanceId", instance_id);
    aws_put(arena, parameters, "ShouldDecrementDesiredCapacity", "true");
    return aws_request(arena, AWS_AUTOSCALING, "TerminateInstanceInAutoScalingGroup", parameters);
}

struct http_request autoscaling_complete_hook(struct arena *arena, const char *group,
                                              const char *hook, const char *instance_id)
{
    struct doc *parameters = about_group(arena, group);
    aws_put(arena, parameters, "LifecycleHookName", hook);
    aws_put(arena, parameters, "InstanceId", instance_id);
    aws_put(arena, parameters, "LifecycleActionResult", "CONTINUE");
    return aws_request(arena, AWS_AUTOSCALING, "CompleteLifecycleAction", parameters);
}
