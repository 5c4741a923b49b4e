/* ssm.h - Parameter Store, where AWS publishes its images' ids. See reply.h for errors. */
#pragma once

#include "aws/reply.h"

struct http_request ssm_get_parameter(struct arena *arena, const char *name);
MUST_USE bool ssm_get_parameter_read(struct arena *arena, const struct http_reply *reply,
                                     const char **value, struct error *err);
