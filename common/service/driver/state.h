/* state.h - the inside of the virtual-clock driver. Private to this folder. */
#pragma once

#include "cache/memory.h"
#include "service/driver.h"
#include "service/host.h"

/* Something due at a time. It is freed, with its arena, once it has run or its process has ended.
 */
struct appointment {
    int64_t at_ms;
    uint64_t order;
    struct process *process; /* when set, it waits while that is frozen */
    void (*run)(struct appointment *appointment);
    struct arena arena;
    uint64_t effect_id;
    struct event event;
    void (*call)(void *context);
    void *context;
};

struct running_job {
    uint64_t id;
    struct job job;
    bool cancelled;
};

struct process {
    struct driver *driver;
    struct identity identity;
    struct host host;
    LIST(struct running_job) jobs;
    struct buffer log;
    int64_t frozen_until_ms;
    int64_t skew_ms;
    bool killed;
};

struct recording {
    struct topic topic;
    LIST(const void *) messages;
    size_t taken;
};

struct driver {
    struct driver_options options;
    struct arena arena;
    struct random random;
    int64_t now_ms;
    uint64_t last_order;
    uint64_t steps_at_this_time;
    LIST(struct appointment *) agenda; /* a binary heap */
    LIST(struct process *) processes;
    LIST(struct process *) running;
    LIST(struct open_exchange *) exchanges;
    LIST(struct recording) recordings;
    struct memory_cache cache;
    bool cache_down;
};

/* agenda.c */
struct appointment *agenda_add(struct driver *driver, int64_t at_ms, struct process *process,
                               void (*run)(struct appointment *));
/* Adds one that gives its event to the effect's continuation. */
struct appointment *agenda_add_answer(struct process *process, int64_t at_ms, uint64_t effect_id,
                                      enum event_kind kind);

/* process.c */
struct instant process_now(const struct process *process);
/* Whether an effect of the process gets out. */
bool process_may_act(struct process *process);
/* Destroys the cores that have exited or been killed. Never during a turn. */
void driver_bury(struct driver *driver);

/* exchange.c */
void exchange_open(void *process, uint64_t id, const struct http_request *request);
void exchanges_release(struct driver *driver);

/* network.c */
void network_send(void *process, const struct bus_message *message);
void network_ask_cache(void *process, uint64_t id, const struct cache_command *command);
