/* core.h - the boundary between a service's decisions and the world.
 *
 * A core takes one event and appends effects to the turn. It opens nothing, reads no clock, keeps
 * no global state and never blocks, so any number of cores can share a process and a virtual clock.
 * The shell carries the effects out, in order, after the core returns.
 *
 * An effect that has an answer names a continuation, which the shell calls in a later turn: once
 * with the final event, unless the effect was cancelled or the core destroyed first. So a core
 * must be able to free every context it has lent out. An event's data is good for its turn only;
 * an effect's data must last until the turn ends, which turn->arena does.
 */
#pragma once

#include <stdatomic.h>

#include "base/random.h"
#include "http/message.h"

struct instant {
    int64_t ms; /* monotonic; never leaves the process */
    int64_t unix_ms;
};

enum event_kind {
    EVENT_START,
    EVENT_WAKE,       /* the time asked for with turn_wake_at has come */
    EVENT_MESSAGE,    /* from the bus */
    EVENT_HTTP_DATA,  /* part of a streamed body */
    EVENT_HTTP_DONE,  /* final */
    EVENT_CACHE_DONE, /* final */
    EVENT_JOB_DONE,   /* final */
    EVENT_STOP,       /* wind down, then call turn_exit */
};

struct event {
    enum event_kind kind;
    const struct bus_message *message;
    const struct http_reply *http;
    const struct cache_reply *cache;
};

struct turn {
    struct instant now;
    struct random *random;
    struct arena *arena;
    uint64_t *last_effect_id;
    LIST(struct effect) effects;
};

struct continuation {
    void (*resume)(void *context, const struct event *event, struct turn *turn);
    void *context;
};

/* Pure computation, run off the loop. It owns `input` until EVENT_JOB_DONE, and should return soon
 * after `cancelled` is set. */
struct job {
    void (*run)(void *input, const atomic_bool *cancelled);
    void *input;
};

/* Each returns an id for turn_cancel. */
uint64_t turn_http(struct turn *turn, const struct http_request *request, struct continuation then);
uint64_t turn_job(struct turn *turn, struct job job, struct continuation then);
/* A cancelled request is never resumed. A cancelled job still is, to take its input back. */
void turn_cancel(struct turn *turn, uint64_t effect_id);

/* Asks for EVENT_WAKE no later than `ms`. The earliest request stands until it fires. */
void turn_wake_at(struct turn *turn, int64_t ms);
void turn_exit(struct turn *turn);
