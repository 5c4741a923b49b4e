/* login.h - one attempt to get credentials, and the region if it is not known: a short series of
 * requests that the caller sends.
 */
#pragma once

#include "aws/gateway/source.h"
#include "http/message.h"

enum login_step {
    LOGIN_METADATA_TOKEN,
    LOGIN_METADATA_REGION,
    LOGIN_METADATA_ROLE,
    LOGIN_METADATA_KEYS,
    LOGIN_CONTAINER,
    LOGIN_WEB_IDENTITY,
    LOGIN_ASSUME_ROLE,
    LOGIN_DONE,
};

struct login {
    struct arena arena; /* holds all else */
    struct aws_source source;
    const char *region;
    const char *metadata_token;
    const char *metadata_role;
    struct aws_keys keys; /* the outcome once done; before that, what signs the next request */
    size_t roles_assumed;
};

/* `region` may be NULL. Release the arena afterwards, on failure too. */
MUST_USE bool login_begin(struct login *login, const char *region, struct error *err);
enum login_step login_step(const struct login *login);

/* A request to AWS is signed with `keys` if there are any yet. */
struct http_request login_request(struct login *login, struct arena *arena);
MUST_USE bool login_read(struct login *login, const struct http_reply *reply, struct error *err);
