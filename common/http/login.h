/* login.h - keeps one gateway's credentials fresh, fetching them off the loop. Private. */
#pragma once

#include "http/gateway.h"

struct login {
    struct gateway gateway;
    int doorbell;
    struct credentials current;
    bool valid;
    uint64_t generation; /* of `current` */
    int64_t next_try_ms;
    int failures; /* in a row; `failure` is the last */
    struct error failure;

    struct task *task; /* while it is set, the task owns the next three */
    struct credentials fetched;
    bool fetch_ok;
    struct error fetch_failure;
};

enum login_state {
    LOGIN_READY,
    LOGIN_PENDING, /* ask again when the doorbell rings, or at next_try_ms */
    LOGIN_FAILED,
};

/* Call before each request. Starts a fetch if one is due, and takes in one that has ended. */
enum login_state login_check(struct login *login, int64_t now_ms);
/* The server has refused the credentials of that generation. */
void login_reject(struct login *login, uint64_t generation);
void login_release(struct login *login);
