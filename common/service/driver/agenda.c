/* The virtual clock: what is due when, and the loop that runs it. */
#include "base/memory.h"
#include "service/driver/state.h"

enum {
    /* Not 0, so that a core which takes 0 for "never" or "long ago" behaves as it does in life. */
    FIRST_MS = 1000000,
    /* More than this without the clock moving is a core that keeps waking itself. */
    MAX_STEPS_AT_ONE_TIME = 5000000,
};

static const int64_t start_of_2026_unix_ms = 1767225600000;

static bool is_before(const struct appointment *a, const struct appointment *b)
{
    return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->order < b->order;
}

static void push(struct driver *driver, struct appointment *appointment)
{
    LIST_PUSH(NULL, driver->agenda, appointment);
    struct appointment **heap = driver->agenda.items;
    size_t at = driver->agenda.count - 1;
    for (; at > 0 && is_before(appointment, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = appointment;
}

static struct appointment *pop(struct driver *driver)
{
    struct appointment **heap = driver->agenda.items;
    struct appointment *first = heap[0];
    size_t count = --driver->agenda.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && is_before(heap[child + 1], heap[child]))
            child++;
        if (is_before(heap[count], heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void appointment_free(struct appointment *appointment)
{
    arena_release(&appointment->arena);
    free(appointment);
}

struct appointment *agenda_add(struct driver *driver, int64_t at_ms, struct process *process,
                               void (*run)(struct appointment *))
{
    struct appointment *appointment = HEAP_NEW(struct appointment, 1);
    appointment->at_ms = MAX(at_ms, driver->now_ms);
    appointment->order = ++driver->last_order;
    appointment->process = process;
    appointment->run = run;
    push(driver, appointment);
    return appointment;
}

static void answer(struct appointment *due)
{
    host_resume(&due->process->host, process_now(due->process), due->effect_id, &due->event);
}

struct appointment *agenda_add_answer(struct process *process, int64_t at_ms, uint64_t effect_id,
                                      enum event_kind kind)
{
    struct appointment *appointment = agenda_add(process->driver, at_ms, process, answer);
    appointment->effect_id = effect_id;
    appointment->event.kind = kind;
    return appointment;
}

static void call_back(struct appointment *due)
{
    due->call(due->context);
}

void driver_at(struct driver *driver, int64_t at_ms, void (*call)(void *context), void *context)
{
    struct appointment *appointment = agenda_add(driver, at_ms, NULL, call_back);
    appointment->call = call;
    appointment->context = context;
}

static void keep_appointment(struct driver *driver)
{
    struct appointment *due = pop(driver);
    const struct process *process = due->process;
    if (process && process_is_running(process) && process->frozen_until_ms > driver->now_ms) {
        due->at_ms = process->frozen_until_ms;
        push(driver, due);
        return;
    }
    if (!process || process_is_running(process))
        due->run(due);
    appointment_free(due);
}

bool driver_step(struct driver *driver, int64_t until_ms)
{
    int64_t next_ms = driver->agenda.count ? driver->agenda.items[0]->at_ms : INT64_MAX;
    struct process *waking = NULL;
    LIST_EACH(process, driver->running) {
        int64_t timer_ms = host_next_timer_ms(&(*process)->host);
        timer_ms = MAX(timer_ms, MAX((*process)->frozen_until_ms, driver->now_ms));
        if (timer_ms < next_ms) {
            next_ms = timer_ms;
            waking = *process;
        }
    }
    if (next_ms > until_ms || next_ms == INT64_MAX) {
        driver->now_ms = MAX(driver->now_ms, until_ms);
        driver->steps_at_this_time = 0;
        return false;
    }
    driver->steps_at_this_time = next_ms > driver->now_ms ? 0 : driver->steps_at_this_time + 1;
    REQUIRE(driver->steps_at_this_time < MAX_STEPS_AT_ONE_TIME);
    driver->now_ms = next_ms;
    if (waking)
        host_fire_timers(&waking->host, process_now(waking));
    else
        keep_appointment(driver);
    driver_bury(driver);
    return true;
}

void driver_run_for(struct driver *driver, int64_t ms)
{
    int64_t until_ms = driver->now_ms + ms;
    while (driver_step(driver, until_ms))
        continue;
}

struct instant driver_now(const struct driver *driver)
{
    return (struct instant){driver->now_ms,
                            driver->options.start_unix_ms + driver->now_ms - FIRST_MS};
}

struct driver *driver_new(const struct driver_options *options)
{
    struct driver *driver = HEAP_NEW(struct driver, 1);
    if (options)
        driver->options = *options;
    if (!driver->options.start_unix_ms)
        driver->options.start_unix_ms = start_of_2026_unix_ms;
    if (!driver->options.heartbeat_ms)
        driver->options.heartbeat_ms = 1000;
    driver->random.state = driver->options.seed;
    driver->now_ms = FIRST_MS;
    return driver;
}

void driver_free(struct driver *driver)
{
    if (!driver)
        return;
    LIST_EACH(process, driver->processes) {
        host_release(&(*process)->host);
        buffer_release(&(*process)->log);
        LIST_FREE((*process)->jobs);
    }
    LIST_EACH(appointment, driver->agenda)
        appointment_free(*appointment);
    LIST_FREE(driver->agenda);
    exchanges_release(driver);
    memory_cache_flush(&driver->cache);
    arena_release(&driver->arena);
    free(driver);
}
