/* From a stored claim to one instance, and never two.
 *
 * CreateFleet is sent only with a request that the view shows on the claim, and is repeated as it
 * is until EC2 answers for certain. A request is dropped, to make way for a new token, only when
 * EC2 has refused it and then lists no instance with the claim's tag: a refusal alone might be that
 * of a repeat, whose first try succeeded for a launcher that has since died.
 */
#include "base/memory.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "document/json.h"
#include "launcher/admission/limits.h"
#include "launcher/claim/instance.h"
#include "launcher/claim/launch_record.h"
#include "launcher/claim/shortage.h"
#include "launcher/io/events.h"
#include "model/marks.h"
#include "model/read/read.h"

/* Choosing offerings goes through the whole catalog. */
#define ADOPTION_PACE_MS (5 * SECOND_MS)

/* A launch whose request is stored. */
struct attempt {
    struct launch_record record;
    struct plan_offer_list asked;
    struct ec2_fleet_request request;
};

static bool attempt_read(const struct visit *visit, struct attempt *attempt)
{
    struct arena *arena = visit->turn->arena;
    struct error err;

    if (!launch_record_read(arena, visit->claim, &attempt->record))
        return false;
    attempt->asked = launch_record_asked(&attempt->record);
    return attempt->record.request &&
           ec2_fleet_request_decode(arena, attempt->record.request, &attempt->request, &err);
}

/* For a reply. False if the claim has moved on from the token that the call was about. */
static bool attempt_resume(struct launcher *self, const struct call *call, struct turn *turn,
                           struct visit *visit, struct attempt *attempt)
{
    return visit_resume(self, call, turn, visit) && attempt_read(visit, attempt) &&
           text_ends_with(call->basis, attempt->request.client_token);
}

static const char *why_given(struct arena *arena, const struct launch_record *record,
                             const struct plan_offer *given, const struct ec2_fleet_result *result)
{
    const struct plan_offer *planned = record->offers.items;

    if (given == planned)
        return "as planned";
    if (record->asked_from > 0)
        return arena_printf(arena,
                            "the margin was widened, as %s and the types within it had no capacity",
                            planned->instance_type);
    LIST_EACH(error, result->errors) {
        if (text_equal(error->instance_type, planned->instance_type))
            return arena_printf(arena, "%s was refused with %s", planned->instance_type,
                                error->code);
    }
    return arena_printf(arena, "EC2 preferred it to %s, among %zu types that fit the same pods",
                        planned->instance_type, record->asked_to);
}

static void note_instance(const struct visit *visit, const struct launch_record *record,
                          const struct ec2_fleet_result *result)
{
    struct arena *arena = visit->turn->arena;
    const struct ec2_fleet_instance *instance = result->instances.items;
    const struct plan_offer *found = launch_record_find(record, instance->instance_type);
    const struct plan_offer *offer = found ? found : record->offers.items;
    const struct instance_type *type =
        launcher_instance_type(visit->launcher, offer->instance_type);
    const char *class_name = claim_class_name(visit->claim);
    const char *image =
        type ? node_classes_image(visit->launcher->classes, class_name, type) : NULL;
    struct doc *given = offer_describe(arena, offer);

    doc_put_text(arena, given, "instanceID", instance->id);
    if (image)
        doc_put_text(arena, given, "imageID", image);
    doc_put_text(arena, given, "why", why_given(arena, record, offer, result));
    free(visit->memory->given);
    visit->memory->given = heap_strdup(json_text(arena, given));
    visit->memory->given_offer = (size_t)(offer - record->offers.items);
    turn_log(visit->turn, LEVEL_INFO, "NodeClaim %s has instance %s: %s, %s, in %s",
             visit->claim->ref.name, instance->id, offer->instance_type, offer->capacity_type,
             offer->zone);
}

/* Until this is stored the request stays on the claim, and EC2 would name the instance again. */
static void store_instance(const struct visit *visit, const struct launch_record *record)
{
    const size_t index = MIN(visit->memory->given_offer, record->offers.count - 1);
    struct edit claim = visit_edit_claim(visit);

    DOC_EACH(label, record->offers.items[index].labels)
        edit_label(&claim, label->key, doc_text(label));
    edit_annotation(&claim, MARK_GIVEN, visit->memory->given);
    edit_annotation(&claim, MARK_LAUNCH, NULL);
    edit_write(&claim, "record the instance of");
}

static void note_refusal(const struct visit *visit, const struct attempt *attempt, const char *text,
                         bool shortage)
{
    struct claim_memory *memory = visit->memory;

    free(memory->failed_token);
    free(memory->failure);
    memory->failed_token = heap_strdup(attempt->request.client_token);
    memory->failure = heap_strdup(text);
    memory->failure_is_shortage = shortage;
    memory->failure_confirmed = false;
    memory->failed_ms = visit->turn->now.ms;
}

static void show_trouble(const struct visit *visit, const char *reason, const char *text)
{
    struct edit claim = visit_edit_claim(visit);

    edit_condition(&claim, CONDITION_LAUNCHED, "Unknown", reason, text);
    edit_write(&claim, "explain");
}

/* The errors of a reply with no instance: the first that is no shortage, else the first. */
static bool take_errors(const struct visit *visit, const struct attempt *attempt,
                        const struct ec2_fleet_result *result, struct error *err)
{
    const struct ec2_fleet_error *worst = result->errors.items;

    LIST_EACH(error, result->errors) {
        if (worst->shortage != EC2_SHORTAGE_NONE && error->shortage == EC2_SHORTAGE_NONE)
            worst = error;
    }
    const bool shortage = worst && worst->shortage != EC2_SHORTAGE_NONE;
    error_format(err, shortage ? ERROR_NO_CAPACITY : ERROR_INVALID, "CreateFleet: %s: %s",
                 worst ? worst->code : "NoInstance", worst ? text_or(worst->message, "") : "");
    note_refusal(visit, attempt, err->text, shortage);
    return shortage; /* an answer, which needs no pause before the next step */
}

static void take_failure(const struct visit *visit, const struct attempt *attempt,
                         const struct error *err)
{
    if (err->kind == ERROR_NOT_FOUND)
        node_classes_note_result(visit->launcher->classes, &attempt->request, NULL, visit->turn);
    if (err->kind == ERROR_NO_CAPACITY)
        shortage_bar_offers(visit, &attempt->asked, "InsufficientInstanceCapacity");

    if (err->kind == ERROR_DENIED)
        show_trouble(visit, "Unauthorized", err->text);
    else if (err->kind != ERROR_RETRY && err->kind != ERROR_UNKNOWN)
        note_refusal(visit, attempt, err->text, err->kind == ERROR_NO_CAPACITY);
}

static bool read_fleet(struct launcher *self, const struct call *call,
                       const struct http_reply *reply, struct turn *turn, struct error *err)
{
    struct ec2_fleet_result result = {0};
    const bool answered = ec2_create_fleet_read(turn->arena, reply, &result, err);
    struct visit visit;
    struct attempt attempt;

    if (!attempt_resume(self, call, turn, &visit, &attempt))
        return answered;
    if (!answered) {
        take_failure(&visit, &attempt, err);
        return false;
    }
    node_classes_note_result(self->classes, &attempt.request, &result, turn);
    shortage_bar_errors(&visit, &attempt.asked, &result);
    if (result.instances.count == 0)
        return take_errors(&visit, &attempt, &result, err);
    note_instance(&visit, &attempt.record, &result);
    return true;
}

static bool read_search(struct launcher *self, const struct call *call,
                        const struct http_reply *reply, struct turn *turn, struct error *err)
{
    const struct ec2_instance *instance;
    struct visit visit;
    struct attempt attempt;

    if (!instance_find_read(turn->arena, call, reply, &instance, err))
        return false;
    if (!attempt_resume(self, call, turn, &visit, &attempt))
        return true;
    if (instance && listed_is_live(instance)) {
        struct ec2_fleet_instance found = {.id = instance->id,
                                           .instance_type = instance->instance_type};
        note_instance(&visit, &attempt.record,
                      &(struct ec2_fleet_result){.instances = {&found, 1, 1}});
    } else {
        visit.memory->failure_confirmed = true;
    }
    return true;
}

static void ask_ec2(const struct visit *visit, struct attempt *attempt, bool search)
{
    struct arena *arena = visit->turn->arena;
    const char *name = visit->claim->ref.name;
    const struct call call = {
        .subject = instance_call_subject(visit),
        .basis = arena_printf(arena, "%s %s", search ? "search" : "launch",
                              attempt->request.client_token),
        .what = arena_printf(arena, "%s NodeClaim %s",
                             search ? "look for the instance of" : "launch", name),
        .claim = name,
        .rest_ms = SECOND_MS,
        .read = search ? read_search : read_fleet,
    };

    if (visit->launcher->settings->break_client_token)
        attempt->request.client_token = launch_token_new(visit->turn, name);
    calls_try(visit->launcher->calls, &call,
              search ? instance_find(visit) : ec2_create_fleet(arena, &attempt->request),
              visit->turn);
}

static void give_up_for_shortage(const struct visit *visit, const char *text)
{
    events_warn(visit->launcher->events, visit->turn, visit->claim->ref,
                "InsufficientCapacityError", "%s", text);
    claim_delete(visit, "insufficient_capacity");
}

static void store_record(const struct visit *visit, const struct launch_record *record)
{
    struct edit claim = visit_edit_claim(visit);

    edit_annotation(&claim, MARK_LAUNCH, launch_record_format(visit->turn->arena, record));
    edit_write(&claim, "record the request of");
}

/* The pause after a refusal is half the age of the claim, so it grows, up to a minute. */
static bool has_paused_enough(const struct visit *visit)
{
    const int64_t age_ms = visit->turn->now.unix_ms - object_created_unix_ms(visit->claim);

    return visit->turn->now.ms >= visit->memory->failed_ms + MIN(age_ms / 2, MINUTE_MS);
}

static void drop_request(const struct visit *visit, struct launch_record *record)
{
    const char *failure = visit->memory->failure;
    const struct doc *shown = object_condition(visit->claim->doc, CONDITION_LAUNCHED);

    if (visit->memory->failure_is_shortage) {
        if (launch_record_widen(visit->launcher, record))
            store_record(visit, record);
        else
            give_up_for_shortage(visit, failure);
    } else if (!text_equal(doc_text_at(shown, "message"), failure)) {
        events_warn(visit->launcher->events, visit->turn, visit->claim->ref, "LaunchFailed", "%s",
                    failure);
        show_trouble(visit, "LaunchFailed", failure);
    } else if (has_paused_enough(visit)) {
        record->request = NULL;
        store_record(visit, record);
    }
}

static void prepare_request(const struct visit *visit, struct launch_record *record)
{
    struct error err = {0};
    const enum launch_readiness readiness =
        launch_record_prepare(visit->launcher, visit->claim->doc, record, visit->turn, &err);

    if (readiness == LAUNCH_READY) {
        store_record(visit, record);
    } else if (readiness == LAUNCH_FAILED && err.kind == ERROR_NO_CAPACITY) {
        shortage_bar_class(visit, record->offers.items);
        give_up_for_shortage(visit, err.text);
    } else if (readiness == LAUNCH_FAILED) {
        show_trouble(visit, "NodeClassNotReady", err.text);
    }
}

static void adopt(const struct visit *visit)
{
    struct error err;

    if (visit->turn->now.ms < visit->memory->adopt_at_ms)
        return;
    visit->memory->adopt_at_ms = visit->turn->now.ms + ADOPTION_PACE_MS;
    if (!adoption_give_record(visit, &err))
        show_trouble(visit, "NoCompatibleInstanceTypes", err.text);
}

/* A deposed leader's claim may be stored after its successor has admitted others. Whichever is
 * stored last sees the rest, so this look before the first call to EC2 catches what admission could
 * not. */
static bool exceeds_limits(const struct visit *visit)
{
    if (visit->memory->within_limits || visit->launcher->settings->break_recheck)
        return false;
    const char *limit = limits_refuse_stored(visit);

    visit->memory->within_limits = !limit;
    if (limit && claim_delete(visit, "limit_exceeded"))
        events_warn(visit->launcher->events, visit->turn, visit->claim->ref, "LimitExceeded",
                    "its node would exceed %s", limit);
    return limit != NULL;
}

/* Reading the record is not cheap, and in a burst most claims can only wait. */
static bool must_wait(const struct visit *visit)
{
    const struct calls *calls = visit->launcher->calls;

    return !calls_have_room(calls, HTTP_PEER_KUBERNETES) ||
           calls_are_out(calls, instance_call_subject(visit)) ||
           calls_are_out(calls, call_subject(visit->turn->arena, visit->claim->ref)) ||
           (!visit->memory->given && !calls_have_room(calls, HTTP_PEER_AWS));
}

static void pursue_instance(const struct visit *visit)
{
    struct attempt attempt;

    if (attempt_read(visit, &attempt)) {
        const bool refused = text_equal(visit->memory->failed_token, attempt.request.client_token);

        if (visit->memory->given)
            store_instance(visit, &attempt.record);
        else if (refused && visit->memory->failure_confirmed)
            drop_request(visit, &attempt.record);
        else if (!exceeds_limits(visit))
            ask_ec2(visit, &attempt, refused);
    } else if (attempt.record.offers.count > 0 && !attempt.record.request) {
        prepare_request(visit, &attempt.record);
    } else if (object_annotation(visit->claim, MARK_LAUNCH)) {
        /* It may hold a request that was sent, so it is not written over. */
        show_trouble(visit, "UnreadableRecord", MARK_LAUNCH " cannot be read");
    } else {
        adopt(visit);
    }
}

static void show_launch(const struct visit *visit, const struct doc *given)
{
    const struct plan_offer offer = offer_read(given);
    struct edit claim = visit_edit_claim(visit);

    edit_status_text(&claim, "providerID",
                     arena_printf(visit->turn->arena, "aws:///%s/%s", text_or(offer.zone, ""),
                                  doc_text_at(given, "instanceID")));
    edit_status_text(&claim, "imageID", doc_text_at(given, "imageID"));
    edit_status(&claim, "capacity", offer.capacity);
    edit_status(&claim, "allocatable", offer.allocatable);
    edit_condition(&claim, CONDITION_LAUNCHED, "True", NULL, NULL);
    edit_condition(&claim, CONDITION_REGISTERED, "Unknown", "NodeNotFound",
                   "the node has not joined yet");
    edit_condition(&claim, CONDITION_READY, "Unknown", "NotInitialized", NULL);
    edit_write(&claim, "show the launch of");
}

bool launch_advance(const struct visit *visit)
{
    if (object_is(visit->claim, CONDITION_LAUNCHED))
        return false;
    const struct doc *given = object_annotation_json(visit->turn->arena, visit->claim, MARK_GIVEN);

    if (doc_text_at(given, "instanceID"))
        show_launch(visit, given);
    else if (!must_wait(visit))
        pursue_instance(visit);
    return true;
}
