#include "sandbox/cloud/notice.h"

#include "base/timestamp.h"
#include "document/json.h"
#include "sandbox/cloud/group.h"

static void send_event(struct cloud *cloud, struct arena *arena, const struct instance *instance,
                       const char *source, const char *detail_type, const struct doc *detail)
{
    struct doc *event = doc_new(arena, DOC_OBJECT);
    doc_put_text(arena, event, "version", "0");
    doc_put_text(arena, event, "id", cloud_new_id(cloud, arena, "event"));
    doc_put_text(arena, event, "detail-type", detail_type);
    doc_put_text(arena, event, "source", source);
    doc_put_text(arena, event, "account", CLOUD_ACCOUNT);
    doc_put_text(arena, event, "time", timestamp_format(arena, cloud->now_unix_ms));
    doc_put_text(arena, event, "region", cloud->catalog->region);
    doc_put_text(arena, doc_put_array(arena, event, "resources"), NULL,
                 arena_printf(arena, "arn:aws:ec2:%s:" CLOUD_ACCOUNT ":instance/%s",
                              cloud->catalog->region, instance->id));
    doc_put_copy(arena, event, "detail", detail);
    cloud_queue_send(&cloud->queue, json_text(arena, event), cloud->now_unix_ms);
}

static struct doc *instance_detail(struct arena *arena, const struct instance *instance)
{
    struct doc *detail = doc_new(arena, DOC_OBJECT);
    doc_put_text(arena, detail, "instance-id", instance->id);
    return detail;
}

void notice_instance(struct cloud *cloud, const struct instance *instance, const char *detail_type)
{
    SCOPED(arena_release) struct arena arena = {0};
    send_event(cloud, &arena, instance, "aws.ec2", detail_type, instance_detail(&arena, instance));
}

void notice_state_change(struct cloud *cloud, const struct instance *instance)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct doc *detail = instance_detail(&arena, instance);
    doc_put_text(&arena, detail, "state", instance_state_name(instance->state));
    send_event(cloud, &arena, instance, "aws.ec2", "EC2 Instance State-change Notification",
               detail);
}

void notice_scheduled_change(struct cloud *cloud, const struct instance *instance)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct doc *detail = doc_new(&arena, DOC_OBJECT);
    doc_put_text(&arena, detail, "service", "EC2");
    doc_put_text(&arena, detail, "eventTypeCode", "AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED");
    doc_put_text(&arena, detail, "eventTypeCategory", "scheduledChange");
    struct doc *entities = doc_put_array(&arena, detail, "affectedEntities");
    doc_put_text(&arena, doc_put_object(&arena, entities, NULL), "entityValue", instance->id);
    send_event(cloud, &arena, instance, "aws.health", "AWS Health Event", detail);
}

void notice_lifecycle_action(struct cloud *cloud, const struct instance *instance)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct doc *detail = doc_new(&arena, DOC_OBJECT);
    doc_put_text(&arena, detail, "LifecycleActionToken", cloud_new_id(cloud, &arena, "action"));
    doc_put_text(&arena, detail, "AutoScalingGroupName", instance->group->name);
    doc_put_text(&arena, detail, "LifecycleHookName", instance->group->hook);
    doc_put_text(&arena, detail, "EC2InstanceId", instance->id);
    doc_put_text(&arena, detail, "LifecycleTransition", "autoscaling:EC2_INSTANCE_TERMINATING");
    send_event(cloud, &arena, instance, "aws.autoscaling",
               "EC2 Instance-terminate Lifecycle Action", detail);
}
