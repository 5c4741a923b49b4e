/* watches.h - the open watches of the modelled API server. */
#pragma once

#include "service/driver.h"
#include "simulator/kube/api.h"

struct watches {
    struct store *store;
    struct driver *driver;
    /* How long a change of this kind takes to reach this watcher. */
    int64_t (*lag_ms)(void *context, const struct process *watcher, enum kube_kind kind);
    void *context;
    LIST(struct open_watch *) open;
};

/* Fill in all but `open` first. */
void watches_start(struct watches *watches);
void watches_release(struct watches *watches);

/* Takes over the exchange. A version older than the store's history gets the error 410. */
void watches_add(struct watches *watches, struct exchange *exchange, const struct api_call *call);
/* Cuts the connections of one process or, with NULL, of all. */
void watches_break(struct watches *watches, const struct process *watcher);
