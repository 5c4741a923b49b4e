/* sts.h - who the caller is. See reply.h for errors. */
#pragma once

#include "aws/reply.h"

/* Needs no permission. */
struct http_request sts_get_caller_identity(struct arena *arena);
MUST_USE bool sts_get_caller_identity_read(struct arena *arena, const struct http_reply *reply,
                                           const char **account_id, struct error *err);
