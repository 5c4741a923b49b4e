/* endpoint.h - the address of a service in a region of any partition.
 *
 * AWS_ENDPOINT_URL_<SERVICE>, or else AWS_ENDPOINT_URL, replaces AWS's own.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct aws_endpoint {
    const char *url;            /* without a final slash */
    const char *signing_region; /* IAM and Pricing are served from other regions */
};

/* Fails when the region is malformed, or its partition lacks the service. */
MUST_USE bool aws_endpoint_find(struct arena *arena, const char *service, const char *region,
                                struct aws_endpoint *endpoint, struct error *err);
