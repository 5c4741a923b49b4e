#include "sandbox/kubelet/status.h"

#include "base/timestamp.h"

static void add_condition(struct arena *arena, struct doc *conditions, const char *type,
                          const char *status, int64_t now_unix_ms)
{
    struct doc *condition = doc_put_object(arena, conditions, NULL);
    doc_put_text(arena, condition, "type", type);
    doc_put_text(arena, condition, "status", status);
    doc_put_text(arena, condition, "lastTransitionTime", timestamp_format(arena, now_unix_ms));
}

void status_set_node_ready(struct arena *arena, struct doc *node, bool ready, int64_t now_unix_ms)
{
    struct doc *conditions =
        doc_put_array(arena, doc_ensure_object(arena, node, "status"), "conditions");
    add_condition(arena, conditions, "Ready", ready ? "True" : "Unknown", now_unix_ms);
    doc_put_text(arena, conditions->last, "reason", ready ? "KubeletReady" : "NodeStatusUnknown");
}

struct doc *status_of_devices(struct arena *arena, const struct doc *devices)
{
    struct doc *patch = doc_new(arena, DOC_OBJECT);
    struct doc *status = doc_put_object(arena, patch, "status");
    doc_put_copy(arena, status, "capacity", devices);
    doc_put_copy(arena, status, "allocatable", devices);
    return patch;
}

static struct doc *pod_status(struct arena *arena, const char *phase, const char *ready,
                              int64_t now_unix_ms)
{
    struct doc *patch = doc_new(arena, DOC_OBJECT);
    struct doc *status = doc_put_object(arena, patch, "status");
    doc_put_text(arena, status, "phase", phase);
    struct doc *conditions = doc_put_array(arena, status, "conditions");
    add_condition(arena, conditions, "PodScheduled", "True", now_unix_ms);
    add_condition(arena, conditions, "Ready", ready, now_unix_ms);
    return patch;
}

struct doc *status_of_running_pod(struct arena *arena, int64_t now_unix_ms)
{
    struct doc *patch = pod_status(arena, "Running", "True", now_unix_ms);
    doc_put_text(arena, doc_get(patch, "status"), "startTime",
                 timestamp_format(arena, now_unix_ms));
    return patch;
}

struct doc *status_of_finished_pod(struct arena *arena, int64_t now_unix_ms)
{
    return pod_status(arena, "Succeeded", "False", now_unix_ms);
}
