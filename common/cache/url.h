/* url.h - where Redis is, and how to be let in.
 *
 *     redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
 *     redis[s]+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...]/MASTER[/DATABASE]
 *
 * An error never quotes the URL, which may hold a password.
 */
#pragma once

#include "base/address.h"

struct redis_options {
    struct addresses servers; /* the one server, or the sentinels */
    const char *master_name;  /* set when they are sentinels */
    bool tls;
    const char *user;
    const char *password;
    int64_t database;

    /* Not in the URL. */
    const char *sentinel_password;
    const char *ca_file; /* NULL: the system's authorities */
    int64_t timeout_ms;  /* of silence, while an answer is owed */
};

/* Sets only what the URL gives. */
MUST_USE bool redis_url_parse(struct arena *arena, const char *url, struct redis_options *options,
                              struct error *err);
