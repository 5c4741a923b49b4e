/* inquiry.h - a series of dependent HTTP calls inside a core, written as straight-line code.
 *
 * The routine is run from its start again and again. inquiry_ask gives it the reply to a request
 * that has been answered; any other it sends, and gives a failed reply (ERROR_RETRY) in its place.
 * When all that was sent has been answered, the routine runs again and gets further. The first run
 * in which it sends nothing is the last, and its outcome counts:
 *
 *     run 1: ask(list) is sent, and fails     run 2: ask(list) succeeds; ask(details) is sent
 *     run 3: both succeed; inquiry_is_complete holds, so the routine acts on what it found
 *
 * So a routine must build the same requests each time, and change nothing before it is complete.
 * Every run reads the replies anew: this suits hundreds of calls at most.
 */
#pragma once

#include "base/map.h"
#include "service/core.h"

struct inquiry;

typedef void inquiry_routine(void *context, struct inquiry *inquiry, struct turn *turn);

/* A zeroed one is idle. It must not move while it is active. */
struct inquiry {
    struct arena arena;
    struct map questions; /* by request */
    size_t unanswered;
    size_t asked_in_run;
    int64_t started_unix_ms; /* a time that is the same in every run */
    inquiry_routine *routine;
    void *context;
    struct turn *turn; /* during a run */
};

/* Makes the first run at once. The routine must not stop, restart or free its own inquiry. */
void inquiry_start(struct inquiry *self, inquiry_routine *routine, void *context,
                   struct turn *turn);
bool inquiry_is_active(const struct inquiry *self);

/* For the routine. The reply is good until the routine returns. */
const struct http_reply *inquiry_ask(struct inquiry *self, struct http_request request);
bool inquiry_is_complete(const struct inquiry *self);

/* Leaves it idle. `turn` is NULL only when the core is being destroyed. */
void inquiry_stop(struct inquiry *self, struct turn *turn);
