#include "solver/solver.h"

#include "base/memory.h"
#include "base/text.h"
#include "service/roster.h"
#include "solver/provisioning.h"
#include "solver/sharing.h"

#define DEFAULT_JOBS 2
/* Longer than a watcher's fail-over, so that a view is kept across one. */
#define FORGET_AFTER_HEARTBEATS 60

static const struct metric cluster_count = {"stowage_solver_clusters", METRIC_GAUGE,
                                            "Clusters that this solver is working for"};

struct known_cluster {
    int64_t heard_ms;
    struct tenant *tenant; /* NULL when it is another solver's */
};

struct solver {
    const struct solver_settings *settings;
    struct market *market;
    struct roster *roster;
    struct map clusters;             /* name to struct known_cluster */
    LIST(struct tenant *) departing; /* stopped, with solves still to come back */
    bool must_share;
    bool stopping;
};

static void *create(const void *settings)
{
    struct solver *self = HEAP_NEW(struct solver, 1);

    self->settings = settings;
    return self;
}

static struct tenant *tenant_of(const struct map_entry *entry)
{
    return ((struct known_cluster *)entry->value)->tenant;
}

static void destroy(void *core)
{
    struct solver *self = core;

    MAP_EACH(entry, &self->clusters) {
        if (tenant_of(entry))
            tenant_free(tenant_of(entry));
        free(entry->value);
    }
    LIST_EACH(tenant, self->departing)
        tenant_free(*tenant);
    LIST_FREE(self->departing);
    map_release(&self->clusters);
    roster_free(self->roster);
    market_free(self->market);
    free(self);
}

static void hear_of(struct solver *self, const char *name, int64_t now_ms)
{
    struct map_entry *entry = map_ensure(&self->clusters, name, strlen(name));

    if (!entry->value) {
        entry->value = HEAP_NEW(struct known_cluster, 1);
        self->must_share = true;
    }
    ((struct known_cluster *)entry->value)->heard_ms = now_ms;
}

static void on_heartbeat(void *context, const struct event *event, struct turn *turn)
{
    hear_of(context, event->message->scope, turn->now.ms);
}

static void on_roster_changed(void *context, const struct event *event, struct turn *turn)
{
    (void)event;
    (void)turn;
    ((struct solver *)context)->must_share = true;
}

static void let_go(struct solver *self, struct turn *turn, struct known_cluster *cluster)
{
    if (!cluster->tenant)
        return;
    turn_log_with(turn, LEVEL_INFO, TAGS("cluster", cluster->tenant->name), "no longer planning");
    tenant_stop(cluster->tenant, turn);
    LIST_PUSH(NULL, self->departing, cluster->tenant);
    cluster->tenant = NULL;
}

static void forget_silent_clusters(struct solver *self, struct turn *turn)
{
    MAP_EACH(entry, &self->clusters) {
        struct known_cluster *cluster = entry->value;

        if (turn->now.ms - cluster->heard_ms <= FORGET_AFTER_HEARTBEATS * turn->self->heartbeat_ms)
            continue;
        let_go(self, turn, cluster);
        free(map_remove(&self->clusters, entry->key));
        self->must_share = true;
    }
}

static void share_clusters(struct solver *self, struct turn *turn)
{
    const struct strings *members = roster_members(self->roster);
    struct strings names = {0};
    size_t ours = 0;

    MAP_EACH(entry, &self->clusters)
        LIST_PUSH(turn->arena, names, entry->key);
    strings_sort_unique(&names);

    const size_t *owners = sharing_assign(turn->arena, &names, members);
    for (size_t i = 0; i < names.count; i++) {
        struct known_cluster *cluster = map_get(&self->clusters, names.items[i]);

        if (!text_equal(members->items[owners[i]], turn->self->name)) {
            let_go(self, turn, cluster);
            continue;
        }
        ours++;
        if (cluster->tenant)
            continue;
        cluster->tenant = tenant_start(turn, names.items[i], self->settings, self->market);
        turn_log_with(turn, LEVEL_INFO, TAGS("cluster", names.items[i]), "planning");
    }
    self->must_share = false;
    turn_metric(turn, &cluster_count, (double)ours, NULL);
    turn_status(turn, "role", ours > 0 ? "active" : "standby");
}

static void free_departed(struct solver *self)
{
    for (size_t i = self->departing.count; i-- > 0;) {
        if (tenant_solve_count(self->departing.items[i]) > 0)
            continue;
        tenant_free(self->departing.items[i]);
        LIST_SWAP_REMOVE(self->departing, i);
    }
}

/* Starts the solve of the cluster that was served longest ago, so that none can starve another. */
static bool start_next_solve(struct solver *self, struct turn *turn)
{
    const size_t slots = self->settings->jobs > 0 ? (size_t)self->settings->jobs : DEFAULT_JOBS;
    struct tenant *next = NULL;
    size_t running = 0;

    MAP_EACH(entry, &self->clusters) {
        struct tenant *tenant = tenant_of(entry);

        if (!tenant)
            continue;
        running += tenant_solve_count(tenant);
        if (provisioning_is_due(tenant->provisioning, turn) &&
            (!next || tenant->served_ms < next->served_ms))
            next = tenant;
    }
    if (!next || running >= slots)
        return false;
    next->served_ms = turn->now.ms;
    provisioning_solve(next->provisioning, turn);
    return true;
}

static void settle(void *core, struct turn *turn)
{
    struct solver *self = core;

    if (self->stopping)
        return;
    if (!turn->self->cluster)
        forget_silent_clusters(self, turn);
    if (self->must_share && roster_is_settled(self->roster))
        share_clusters(self, turn);
    free_departed(self);
    while (start_next_solve(self, turn)) {
    }
    turn_ready(turn, market_edition(self->market) != NULL, "waiting for the catalog");
}

static void start(struct solver *self, struct turn *turn)
{
    self->market = market_follow(turn, self->settings->market, THEN_NOTHING);
    self->roster = roster_join(turn, text_or(turn->self->cluster, SCOPE_SHARED),
                               THEN(on_roster_changed, self));
    if (turn->self->cluster)
        hear_of(self, turn->self->cluster, turn->now.ms);
    else
        stream_discover(turn, &stream_cluster, THEN(on_heartbeat, self));
}

static void stop(struct solver *self, struct turn *turn)
{
    self->stopping = true;
    MAP_EACH(entry, &self->clusters)
        let_go(self, turn, entry->value);
    roster_leave(self->roster, turn);
    self->roster = NULL;
    turn_exit(turn);
}

static void handle(void *core, const struct event *event, struct turn *turn)
{
    if (event->kind == EVENT_START)
        start(core, turn);
    else if (event->kind == EVENT_STOP)
        stop(core, turn);
}

const struct core_class solver_core = {"solver", create, handle, destroy, settle};
