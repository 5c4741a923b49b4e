#include "launcher/claim/instance.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/marks.h"

bool listed_is_of_cluster(const struct ec2_instance *instance, const char *cluster)
{
    return text_equal(labels_get(&instance->tags, TAG_CLUSTER_NAME), cluster);
}

bool listed_is_live(const struct ec2_instance *instance)
{
    return instance->state != EC2_SHUTTING_DOWN && instance->state != EC2_TERMINATED;
}

const char *instance_call_subject(const struct visit *visit)
{
    return arena_printf(visit->turn->arena, "ec2/%s", visit->claim->ref.uid);
}

static const char *known_instance_id(const struct visit *visit)
{
    const char *id = claim_instance_id(visit->claim);

    return id ? id
              : doc_text_at(object_annotation_json(visit->turn->arena, visit->claim, MARK_GIVEN),
                            "instanceID");
}

struct http_request instance_find(const struct visit *visit)
{
    struct arena *arena = visit->turn->arena;
    const char *id = known_instance_id(visit);
    struct ec2_filters filters = {0};

    if (id) {
        ec2_filters_add(arena, &filters, "instance-id", id);
    } else {
        ec2_filters_add_tag(arena, &filters, TAG_CLUSTER_NAME, visit->turn->self->cluster);
        ec2_filters_add_tag(arena, &filters, TAG_NODE_CLAIM, visit->claim->ref.name);
    }
    return ec2_find_instances(arena, &filters);
}

bool instance_find_read(struct arena *arena, const struct call *call,
                        const struct http_reply *reply, const struct ec2_instance **instance,
                        struct error *err)
{
    struct ec2_instances listed = {0};
    const char *next_token;

    if (!ec2_describe_instances_read(arena, reply, &listed, &next_token, err))
        return false;
    if (next_token)
        return error_set(err, ERROR_UNKNOWN, "DescribeInstances: the answer is not whole");
    *instance = NULL;
    LIST_EACH(candidate, listed) {
        if (call->finds_instance && !text_equal(candidate->id, call->finds_instance))
            continue;
        if (!*instance || candidate->state < (*instance)->state)
            *instance = candidate;
    }
    return true;
}

static enum instance_sighting sighting_of(const struct ec2_instance *instance, const char *cluster)
{
    if (!instance)
        return SIGHTED_UNLISTED;
    if (instance->state == EC2_TERMINATED)
        return SIGHTED_TERMINATED;
    if (instance->state == EC2_SHUTTING_DOWN)
        return SIGHTED_SHUTTING_DOWN;
    return listed_is_of_cluster(instance, cluster) ? SIGHTED_LIVE : SIGHTED_FOREIGN;
}

static bool read_sighting(struct launcher *self, const struct call *call,
                          const struct http_reply *reply, struct turn *turn, struct error *err)
{
    const struct ec2_instance *instance;
    struct visit visit;

    if (!instance_find_read(turn->arena, call, reply, &instance, err))
        return false;
    if (visit_resume(self, call, turn, &visit)) {
        visit.memory->sighting = sighting_of(instance, turn->self->cluster);
        free(visit.memory->sighted_id);
        visit.memory->sighted_id = heap_strdup(instance ? instance->id : NULL);
    }
    return true;
}

void instance_watch(const struct visit *visit)
{
    const struct call call = {
        .subject = instance_call_subject(visit),
        .basis = "watch",
        .what = arena_printf(visit->turn->arena, "find the instance of NodeClaim %s",
                             visit->claim->ref.name),
        .claim = visit->claim->ref.name,
        .rest_ms = visit->launcher->settings->instance_poll_ms,
        .finds_instance = known_instance_id(visit),
        .read = read_sighting,
    };

    calls_try(visit->launcher->calls, &call, instance_find(visit), visit->turn);
}

bool instance_is_gone(const struct visit *visit)
{
    const enum instance_sighting sighting = visit->memory->sighting;
    const int64_t launched_unix_ms = object_condition_unix_ms(visit->claim, CONDITION_LAUNCHED);

    if (sighting != SIGHTED_UNLISTED)
        return sighting == SIGHTED_TERMINATED || sighting == SIGHTED_FOREIGN;
    /* EC2's lists lag its launches. One that shows up later still is found by its tags. */
    return !known_instance_id(visit) ||
           visit->turn->now.unix_ms >=
               launched_unix_ms + visit->launcher->settings->collect_min_age_ms;
}

static bool read_termination(struct launcher *self, const struct call *call,
                             const struct http_reply *reply, struct turn *turn, struct error *err)
{
    (void)self, (void)call, (void)turn;
    return aws_read_done(reply, "TerminateInstances", err) || err->kind == ERROR_NOT_FOUND;
}

void instance_end(struct launcher *self, const char *instance_id, const char *claim_name,
                  const char *why, struct turn *turn)
{
    struct strings ids = {0};
    const struct call call = {
        .subject = arena_printf(turn->arena, "terminate/%s", instance_id),
        .what = arena_printf(turn->arena, "terminate instance %s (%s)", instance_id, why),
        .notable = true,
        .claim = claim_name,
        .rest_ms = 3 * self->settings->instance_poll_ms,
        .terminates_instance = instance_id,
        .read = read_termination,
    };

    LIST_PUSH(turn->arena, ids, instance_id);
    calls_try(self->calls, &call, ec2_terminate_instances(turn->arena, &ids), turn);
}
