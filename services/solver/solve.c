#include "solver/solve.h"

#include "base/memory.h"
#include "solver/demand.h"
#include "solver/proposal.h"

#define WORK_PER_MS 1000
#define MOST_ALTERNATIVES 19

struct solve *solve_new(const struct tenant *tenant, struct turn *turn, int64_t time_limit_ms)
{
    struct solve *self = HEAP_NEW(struct solve, 1);

    self->capture = view_capture(tenant->view);
    self->edition = edition_hold(market_edition(tenant->market));
    self->started = turn->now;
    self->nonce = random_next(turn->random);
    MAP_EACH(entry, view_objects(tenant->view, KUBE_NODE_CLAIM))
        LIST_PUSH(&self->arena, self->claims, arena_strdup(&self->arena, entry->key));

    self->inputs = tenant->settings->buying;
    self->inputs.live = true;
    self->inputs.cluster = &self->cluster;
    self->inputs.catalog = &self->edition->catalog;
    self->inputs.bars = market_bars(tenant->market, &self->arena);
    self->inputs.learned = size_memory_recall(tenant->sizes, &self->arena);

    self->settings = tenant->settings->search;
    self->settings.alternatives = MOST_ALTERNATIVES;
    self->settings.time_limit_ms = self->settings.clock_ms ? time_limit_ms : 0;
    self->settings.work_limit = self->settings.clock_ms ? 0 : (uint64_t)time_limit_ms * WORK_PER_MS;
    return self;
}

static void run(void *input, const atomic_bool *cancelled)
{
    struct solve *self = input;
    const struct assembly assembly = {.live = true, .now_unix_ms = self->started.unix_ms};

    self->settings.cancelled = cancelled;
    capture_assemble(self->capture, &self->arena, &assembly, &self->cluster);
    demand_drop_untried(&self->cluster);
    supply_build(&self->arena, &self->inputs, &self->supply);
    if (atomic_load(cancelled))
        return;
    self->failed = !planner_plan(&self->arena, &self->cluster, &self->supply, &self->settings,
                                 &self->plan, &self->failure);
    if (self->failed)
        return;
    self->proposal = proposal_from_plan(&self->arena, &self->plan, &self->supply, self->nonce);
    self->proposal.claims = self->claims;
}

void solve_start(struct solve *solve, struct turn *turn, struct continuation done)
{
    solve->job = turn_job(turn, (struct job){run, solve}, done);
}

void solve_cancel(struct solve *solve, struct turn *turn)
{
    if (!solve || solve->cancelled)
        return;
    solve->cancelled = true;
    turn_cancel(turn, solve->job);
}

void solve_free(struct solve *solve)
{
    if (!solve)
        return;
    view_capture_release(solve->capture);
    edition_release(solve->edition);
    arena_release(&solve->arena);
    free(solve);
}

bool solve_is_stale(const struct solve *solve, const struct view *view)
{
    size_t still_there = 0;

    LIST_EACH(name, solve->claims)
        still_there += view_find(view, KUBE_NODE_CLAIM, *name) != NULL;
    return still_there < view_objects(view, KUBE_NODE_CLAIM)->count;
}
