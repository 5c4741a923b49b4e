/* What a running node needs now and then. */
#include "base/timestamp.h"
#include "launcher/claim/visit.h"
#include "model/marks.h"
#include "model/names.h"

#define POD_EVENT_PACE_MS (10 * SECOND_MS)

/* A disruption that was given up, here or by Karpenter before a takeover, leaves its marks. */
static bool clear_abandoned_disruption(const struct visit *visit)
{
    if (object_annotation(visit->claim, MARK_RETIRING))
        return false;
    struct edit node = visit_edit_node(visit);
    struct edit claim = visit_edit_claim(visit);

    edit_remove_taint(&node, TAINT_DISRUPTED);
    edit_remove_condition(&claim, CONDITION_DISRUPTION_REASON);
    return edit_write(&node, "untaint") || edit_write(&claim, "clear the disruption of");
}

static bool record_pod_event(const struct visit *visit)
{
    const int64_t changed_unix_ms = visit->memory->pods_changed_unix_ms;
    const int64_t stored_unix_ms =
        timestamp_or_zero(doc_text_at(visit->claim->doc, "status.lastPodEventTime"));
    struct edit claim = visit_edit_claim(visit);

    if (changed_unix_ms < stored_unix_ms + SECOND_MS)
        return false;
    if (visit->turn->now.unix_ms >= stored_unix_ms + POD_EVENT_PACE_MS)
        edit_status_text(&claim, "lastPodEventTime",
                         timestamp_format(visit->turn->arena, changed_unix_ms));
    edit_write(&claim, "note a pod event on");
    return true;
}

bool upkeep_advance(const struct visit *visit)
{
    return visit->node && (clear_abandoned_disruption(visit) || record_pod_event(visit));
}
