/* The launcher's turns: which reconcilers run, and when.
 *
 * A claim is visited when it, its node or its pods change, and at every tick while it waits for
 * something. A sweep looks at everything: soon after any change, and now and then regardless.
 */
#include "launcher/launcher.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "kube/elector.h"
#include "launcher/admission/admission.h"
#include "launcher/admission/breakers.h"
#include "launcher/claim/drain.h"
#include "launcher/claim/steering.h"
#include "launcher/cluster/fixed_pools.h"
#include "launcher/cluster/garbage.h"
#include "launcher/cluster/overlays.h"
#include "launcher/cluster/pools.h"
#include "launcher/cluster/reports.h"
#include "launcher/disruption/drift.h"
#include "launcher/disruption/empty.h"
#include "launcher/disruption/repair.h"
#include "launcher/disruption/replacement.h"
#include "launcher/groups/groups.h"
#include "launcher/io/events.h"
#include "launcher/node_class/node_classes.h"
#include "market/market.h"
#include "service/roster.h"
#include "view/follower.h"

/* Karpenter's own, so that the two never act at once. */
#define LEASE_NAME "karpenter-leader-election"
#define HOLDER_PREFIX "stowage/"

#define TICK_MS 250
#define STEER_PACE_MS 20
#define LEAST_SWEEP_PACE_MS 500
#define NEVER INT64_MAX

static const struct metric leader_status = {"leader_election_master_status", METRIC_GAUGE,
                                            "1 while this process holds the Lease."};

static bool another_controller_leads(const struct launcher *self)
{
    const char *holder = elector_holder(self->elector);
    return !holder || (*holder && !text_starts_with(holder, HOLDER_PREFIX));
}

bool launcher_may_act(const struct launcher *self, const struct turn *turn)
{
    return self->elector && !self->stopping && view_is_fresh(self->follower, turn->now.ms) &&
           !another_controller_leads(self);
}

bool launcher_leads(const struct launcher *self, const struct turn *turn)
{
    return launcher_may_act(self, turn) && elector_leads(self->elector, turn->now);
}

void launcher_visit_soon(struct launcher *self, const char *claim_name)
{
    map_put(&self->dirty, claim_name, self);
}

void launcher_sweep_by(struct launcher *self, int64_t ms)
{
    self->sweep_at_ms = MIN(self->sweep_at_ms, ms);
}

const struct instance_type *launcher_instance_type(const struct launcher *self, const char *name)
{
    const struct catalog *catalog = market_catalog(self->market);
    return catalog ? catalog_find_type(catalog, name) : NULL;
}

void launcher_bar(struct launcher *self, const struct bar *bar, struct turn *turn)
{
    market_bar(self->market, turn, bar);
}

/* A sweep takes time in proportion to the claims, so a large cluster has fewer. */
static void sweep_soon(struct launcher *self)
{
    const size_t claims = view_objects(self->view, KUBE_NODE_CLAIM)->count;

    launcher_sweep_by(self, self->swept_ms + MAX(LEAST_SWEEP_PACE_MS, (int64_t)claims));
}

static void visit_claim_of(struct launcher *self, const char *node_name)
{
    const struct view_object *claim =
        view_claim_of_node(self->view, view_find(self->view, KUBE_NODE, node_name));

    if (claim)
        launcher_visit_soon(self, claim->ref.name);
}

static void note_change(struct launcher *self, const struct view_change *change, struct turn *turn)
{
    if (change->kind == KUBE_NODE_CLAIM) {
        admission_note_seen(self->admission, change->key);
        launcher_visit_soon(self, change->key);
    }
    if (change->kind == KUBE_NODE || change->kind == KUBE_POD)
        visit_claim_of(self, change->kind == KUBE_NODE ? change->key : change->node_name);
    if (change->kind == KUBE_POD && self->fresh)
        steering_note_pod(self, view_find_pod(self->view, change->key), turn);
    if (change->kind == KUBE_NODE_CLASS)
        self->classes_changed = true;
    if (change->kind == KUBE_NODE_CLASS || change->kind == KUBE_NODE_POOL)
        launcher_sweep_by(self, self->swept_ms + STEER_PACE_MS);
    if (change->kind == KUBE_NODE_CLAIM || change->kind == KUBE_POD)
        self->steer_at_ms = MIN(self->steer_at_ms, turn->now.ms + STEER_PACE_MS);
}

static void on_view(void *context, const struct event *event, struct turn *turn)
{
    struct launcher *self = context;

    (void)event;
    if (view_revision(self->view) == self->revision)
        return;
    self->revision = view_revision(self->view);
    LIST_EACH(change, *view_changes(self->view))
        note_change(self, change, turn);
    sweep_soon(self);
}

static void on_proposal(void *context, const struct event *event, struct turn *turn)
{
    admission_consider(context, event->body, turn);
}

static void on_report(void *context, const struct event *event, struct turn *turn)
{
    if (launcher_leads(context, turn))
        reports_refused_pods(context, event->body, turn);
}

static void on_news(void *context, const struct event *event, struct turn *turn)
{
    (void)event;
    launcher_sweep_by(context, turn->now.ms);
}

static void on_classes(void *context, struct turn *turn)
{
    struct launcher *self = context;

    self->tick_at_ms = turn->now.ms;
    self->classes_changed = true;
}

static void on_lease(void *context, struct turn *turn)
{
    struct launcher *self = context;

    admission_reset(self->admission);
    groups_reset(self, turn);
    launcher_sweep_by(self, turn->now.ms);
}

static void sync_classes(struct launcher *self, struct turn *turn)
{
    LIST(struct observed_class) classes = {0};

    MAP_EACH(entry, view_objects(self->view, KUBE_NODE_CLASS)) {
        struct observed_class observed = {((const struct view_object *)entry->value)->doc, false};

        MAP_EACH(other, view_objects(self->view, KUBE_NODE_CLAIM)) {
            const struct view_object *claim = other->value;

            observed.in_use =
                text_equal(doc_text_at(claim->doc, "spec.nodeClassRef.name"), entry->key);
            if (observed.in_use)
                break;
        }
        LIST_PUSH(turn->arena, classes, observed);
    }
    /* A claim that the view has yet to show may refer to any of them. */
    LIST_EACH(observed, classes)
        observed->in_use |= !admission_is_current(self->admission, turn->now.ms);
    node_classes_sync(self->classes, classes.items, classes.count, self->leading, turn);
    self->classes_changed = false;

    MAP_EACH(entry, view_objects(self->view, KUBE_NODE_CLASS)) {
        struct edit edit = edit_begin(self, entry->value, turn);

        if (self->leading)
            node_classes_report(self->classes, &edit);
        if (edit_write(&edit, "update"))
            self->tick_at_ms = MIN(self->tick_at_ms, turn->now.ms + TICK_MS);
    }
}

static void visit_claim(struct launcher *self, const char *name, struct turn *turn)
{
    const struct view_object *claim = view_find(self->view, KUBE_NODE_CLAIM, name);

    if (!claim) {
        claim_memory_free(map_remove(&self->memories, name));
        map_remove(&self->busy, name);
        return;
    }
    const struct visit visit = visit_begin(self, claim, turn);

    visit_observe(&visit);
    breakers_observe(&visit);
    if (claim_reconcile(&visit))
        map_put(&self->busy, name, self);
    else
        map_remove(&self->busy, name);
}

static void visit_all_soon(struct launcher *self, const struct map *claims)
{
    MAP_EACH(entry, claims)
        launcher_visit_soon(self, entry->key);
}

/* A doomed node of no claim belongs to someone else, who will remove it. Its pods need not wait. */
static void drain_doomed_strays(struct launcher *self, struct turn *turn)
{
    MAP_EACH(entry, view_objects(self->view, KUBE_NODE)) {
        const struct drain drain = {.node = entry->value};

        if (object_annotation(drain.node, MARK_DOOMED) &&
            !view_claim_of_node(self->view, drain.node) &&
            drain_advance(self, &drain, turn) != DRAIN_DONE)
            sweep_soon(self);
    }
}

static void sweep_as_leader(struct launcher *self, struct turn *turn)
{
    replacements_advance(self, turn);
    const struct censuses censuses = censuses_take(self, turn);

    pools_reconcile(self, &censuses, turn);
    drift_check(self, &censuses, turn);
    empty_nodes_remove(self, &censuses, turn);
    fixed_pools_reconcile(self, &censuses, turn);
    if (self->settings->repair)
        repair_nodes(self, &censuses, turn);
    drain_doomed_strays(self, turn);
    overlays_reconcile(self, turn);
    reports_bad_objects(self, turn);
}

static void sweep(struct launcher *self, struct turn *turn)
{
    self->swept_ms = turn->now.ms;
    self->sweep_at_ms = turn->now.ms + self->settings->sweep_ms;
    self->classes_changed = true;
    visit_all_soon(self, view_objects(self->view, KUBE_NODE_CLAIM));
    if (self->leading)
        sweep_as_leader(self, turn);
    calls_forget_old(self->calls, turn->now.ms);
    events_forget_old(self->events, turn->now.ms);
    breakers_forget_old(self->breakers, self->view, turn->now.ms);
}

static void tick(struct launcher *self, struct turn *turn)
{
    self->tick_at_ms = NEVER;
    self->steer_at_ms = MIN(self->steer_at_ms, turn->now.ms);
    visit_all_soon(self, &self->busy);
    if (self->leading && replacements_are_active(self->replacements))
        replacements_advance(self, turn);
}

static void reconcile(struct launcher *self, struct turn *turn)
{
    const bool catching_up = self->leading && admission_catch_up(self, turn);

    if (turn->now.ms >= self->sweep_at_ms)
        sweep(self, turn);
    if (turn->now.ms >= self->tick_at_ms)
        tick(self, turn);
    if (self->classes_changed)
        sync_classes(self, turn);
    if (turn->now.ms >= self->steer_at_ms) {
        self->steer_at_ms = NEVER;
        if (self->busy.count > 0 || self->dirty.count > 0)
            steering_advance(self, turn);
    }
    MAP_EACH(entry, &self->dirty)
        visit_claim(self, entry->key, turn);
    map_release(&self->dirty);
    if (self->leading) {
        garbage_advance(self, turn);
        groups_advance(self, turn);
    }

    if (self->busy.count > 0 || catching_up ||
        (self->leading && replacements_are_active(self->replacements)))
        self->tick_at_ms = MIN(self->tick_at_ms, turn->now.ms + TICK_MS);
    turn_wake_at(turn, MIN(self->sweep_at_ms, MIN(self->tick_at_ms, self->steer_at_ms)));
}

static void show_role(struct launcher *self, bool fit, struct turn *turn)
{
    const bool leading = launcher_leads(self, turn);
    const bool fresh = view_is_fresh(self->follower, turn->now.ms);
    const char *role = turn->self->shadow ? "shadow"
                       : leading          ? "active"
                       : fit              ? "worker"
                                          : "standby";

    if (role == self->role && fresh == self->fresh)
        return;
    self->role = role;
    self->fresh = fresh;
    self->leading = leading;
    turn_status(turn, "role", role);
    turn_ready(turn, fresh, "the view of the cluster is not fresh");
    turn_metric(turn, &leader_status, leading, TAGS("name", LEASE_NAME));
    turn_log(turn, LEVEL_INFO, "role: %s%s", role, fresh ? "" : ", until the view is fresh");
    launcher_sweep_by(self, turn->now.ms);
}

/* Only a launcher that can work is given claims. */
static void keep_roster(struct launcher *self, bool fit, struct turn *turn)
{
    if (fit && !self->roster)
        self->roster = roster_join(turn, turn->self->cluster, THEN(on_news, self));
    if (!fit && self->roster) {
        roster_leave(self->roster, turn);
        self->roster = NULL;
    }
}

/* The Lease goes only once our own calls have ended, so that the next leader sees their effects. */
static void wind_down(struct launcher *self, struct turn *turn)
{
    if (self->elector && calls_out_count(self->calls) > 0 && turn->now.ms < self->stop_by_ms) {
        turn_wake_at(turn, self->stop_by_ms);
        return;
    }
    if (self->elector && !self->resigning) {
        self->resigning = true;
        elector_resign(self->elector, turn);
    }
    if (!self->elector || elector_has_resigned(self->elector))
        turn_exit(turn);
}

static void settle(void *core, struct turn *turn)
{
    struct launcher *self = core;
    const bool fit = launcher_may_act(self, turn);

    show_role(self, fit, turn);
    keep_roster(self, fit, turn);
    if (self->stopping)
        wind_down(self, turn);
    else if (fit)
        reconcile(self, turn);
    else
        map_release(&self->dirty); /* the sweep that follows a change of role visits them all */
}

static void start(struct launcher *self, struct turn *turn)
{
    const struct launcher_settings *settings = self->settings;
    const char *cluster = turn->self->cluster;

    self->classes = node_classes_new(&(struct node_classes_settings){
        .cluster_name = cluster,
        .region = settings->region,
        .cluster_endpoint = settings->cluster_endpoint,
        .cluster_ca_bundle = settings->cluster_ca_bundle,
        .cluster_cidr = settings->cluster_cidr,
        .cluster_dns_ip = settings->cluster_dns_ip,
        .refresh_ms = settings->class_refresh_ms,
        .isolated_vpc = settings->isolated_vpc,
        .skip_dry_run = settings->skip_dry_run,
        .changed = on_classes,
        .context = self,
    });
    self->follower = view_follow(turn, self->view, cluster, THEN(on_view, self));
    self->market = market_follow(turn, settings->market, THEN_NOTHING);
    if (turn->self->shadow)
        return;

    self->elector = elector_new(&(struct elector_settings){
        .namespace = settings->namespace,
        .name = LEASE_NAME,
        .identity = arena_printf(turn->arena, HOLDER_PREFIX "%s", turn->self->name),
        .duration_ms = settings->lease_ms,
        .changed = on_lease,
        .context = self,
    });
    turn_subscribe(turn, &topic_plan_proposal, cluster, THEN(on_proposal, self));
    turn_subscribe(turn, &topic_plan_report, cluster, THEN(on_report, self));
}

static void handle(void *core, const struct event *event, struct turn *turn)
{
    struct launcher *self = core;

    if (event->kind == EVENT_START)
        start(self, turn);
    if (event->kind == EVENT_STOP) {
        self->stopping = true;
        self->stop_by_ms = turn->now.ms + SECOND_MS;
    }
    self->classes_changed = true;
    if (self->elector)
        elector_advance(self->elector, turn);
}

static void *create(const void *settings)
{
    struct launcher *self = HEAP_NEW(struct launcher, 1);

    self->settings = settings;
    self->view = view_new();
    self->calls = calls_new(self);
    self->events = events_new();
    self->admission = admission_new();
    self->replacements = replacements_new();
    self->breakers = breakers_new();
    self->garbage = garbage_new();
    self->groups = groups_new(settings);
    return self;
}

static void destroy(void *core)
{
    struct launcher *self = core;

    if (self->elector)
        elector_free(self->elector);
    if (self->classes)
        node_classes_free(self->classes);
    roster_free(self->roster);
    market_free(self->market);
    view_follower_free(self->follower);
    view_free(self->view);
    groups_free(self->groups);
    garbage_free(self->garbage);
    breakers_free(self->breakers);
    replacements_free(self->replacements);
    admission_free(self->admission);
    events_free(self->events);
    calls_free(self->calls);
    MAP_EACH(entry, &self->memories)
        claim_memory_free(entry->value);
    map_release(&self->memories);
    map_release(&self->dirty);
    map_release(&self->busy);
    free(self);
}

const struct core_class launcher_core = {"launcher", create, handle, destroy, settle};
