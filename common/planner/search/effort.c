#include "planner/search/effort.h"

static const int64_t endless_ticks = INT64_MAX / 4;

void effort_init(struct effort *effort, const struct plan_settings *settings)
{
    bool timed = settings->clock_ms && settings->time_limit_ms > 0;

    *effort = (struct effort){.settings = settings, .deadline_ms = INT64_MAX};
    if (timed)
        effort->deadline_ms = settings->clock_ms() + settings->time_limit_ms;
    if (settings->work_limit > 0)
        effort->tick_limit =
            (int64_t)MIN(settings->work_limit, (uint64_t)endless_ticks / TICKS_PER_WORK_UNIT) *
            TICKS_PER_WORK_UNIT;
    else if (timed)
        effort->tick_limit = endless_ticks;
}

struct effort effort_without_limit(const struct plan_settings *settings)
{
    return (struct effort){
        .settings = settings, .deadline_ms = INT64_MAX, .tick_limit = endless_ticks};
}

struct effort effort_portion(const struct effort *effort, double share)
{
    struct effort portion =
        effort_fork(effort, (int64_t)((double)(effort->tick_limit - effort->ticks) * share));

    if (effort->deadline_ms != INT64_MAX)
        portion.deadline_ms -=
            (int64_t)((double)MAX(effort->deadline_ms - effort->settings->clock_ms(), 0) *
                      (1 - share));
    return portion;
}

struct effort effort_fork(const struct effort *effort, int64_t ticks)
{
    struct effort share = *effort;

    share.tick_limit = MIN(ticks, effort->tick_limit - effort->ticks);
    share.ticks = share.next_look = 0;
    return share;
}

void effort_rejoin(struct effort *effort, const struct effort *share)
{
    effort->ticks += share->ticks;
    effort->out_of_time |= share->out_of_time;
}

bool effort_look(struct effort *effort)
{
    const struct plan_settings *settings = effort->settings;

    effort->next_look = effort->ticks + TICKS_PER_MS / 4;
    effort->out_of_time |=
        (settings->cancelled && atomic_load(settings->cancelled)) ||
        (effort->deadline_ms != INT64_MAX && settings->clock_ms() >= effort->deadline_ms);
    return effort->out_of_time;
}

int64_t effort_ticks_left(const struct effort *effort)
{
    int64_t left = effort->out_of_time ? 0 : effort->tick_limit - effort->ticks;

    /* With a work limit the clock may end a run, but must not steer it. */
    if (effort->deadline_ms != INT64_MAX && effort->settings->work_limit == 0) {
        int64_t left_ms = effort->deadline_ms - effort->settings->clock_ms();
        left = MIN(left / TICKS_PER_MS, left_ms) * TICKS_PER_MS;
    }
    return MAX(left, 0);
}
