#include "http/login.h"

#include "base/task.h"
#include "base/wait.h"

enum {
    SHORTEST_PAUSE_MS = 500,
    LONGEST_PAUSE_MS = 10000,
};

static void fetch(void *context)
{
    struct login *login = context;
    login->fetch_ok = login->gateway.authenticate(login->gateway.context, clock_unix_ms(),
                                                  &login->fetched, &login->fetch_failure);
}

static void take_fetched(struct login *login, int64_t now_ms)
{
    task_finish(login->task);
    login->task = NULL;
    if (login->fetch_ok) {
        arena_release(&login->current.arena);
        login->current = login->fetched;
        login->valid = true;
        login->generation++;
        login->failures = 0;
    } else {
        arena_release(&login->fetched.arena);
        login->failure = login->fetch_failure;
        login->failures++;
    }
    login->fetched = (struct credentials){0};
    login->next_try_ms =
        now_ms + MIN((int64_t)SHORTEST_PAUSE_MS * (login->failures + 1), LONGEST_PAUSE_MS);
}

static bool has_passed(int64_t unix_ms)
{
    return unix_ms && clock_unix_ms() >= unix_ms;
}

enum login_state login_check(struct login *login, int64_t now_ms)
{
    if (!login->gateway.authenticate)
        return LOGIN_READY;
    if (login->task && task_is_done(login->task))
        take_fetched(login, now_ms);

    /* Credentials that look expired on arrival are tried: it may be our clock that is wrong. */
    bool may_fetch = now_ms >= login->next_try_ms;
    if (has_passed(login->current.expires_unix_ms) && (may_fetch || login->failures))
        login->valid = false;
    if (!login->task && may_fetch && (!login->valid || has_passed(login->current.renew_unix_ms)))
        login->task = task_start(fetch, login, login->doorbell);

    if (login->valid)
        return LOGIN_READY;
    return login->task || !login->failures ? LOGIN_PENDING : LOGIN_FAILED;
}

void login_reject(struct login *login, uint64_t generation)
{
    if (generation == login->generation)
        login->valid = false;
}

void login_release(struct login *login)
{
    task_finish(login->task);
    arena_release(&login->fetched.arena);
    arena_release(&login->current.arena);
}
