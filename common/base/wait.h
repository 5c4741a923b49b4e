/* wait.h - what an event loop gathers before it sleeps. Never for a core. */
#pragma once

#include <poll.h>

#include "base/clock.h"
#include "base/list.h"

/* Each part of a loop adds the descriptors that it waits for, and the time by which it must run. */
struct wait_set {
    LIST(struct pollfd) descriptors;
    int64_t until_ms;
};

void wait_set_reset(struct wait_set *set, int64_t until_ms);
void wait_for(struct wait_set *set, int descriptor, short events);
void wait_until(struct wait_set *set, int64_t ms);
/* How long may be slept from now. */
int wait_timeout_ms(const struct wait_set *set);
void wait_set_release(struct wait_set *set);

/* A descriptor that another thread or a signal handler can make readable. */
int doorbell_open(void);
void doorbell_ring(int doorbell);
void doorbell_clear(int doorbell);
