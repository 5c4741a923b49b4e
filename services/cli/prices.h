/* prices.h - which catalog a command plans on: a folder, the AWS account's own, or the sample. */
#pragma once

#include "cli/account_catalog.h"
#include "model/cluster.h"

struct price_flags {
    const char *catalog; /* a folder, "sample", "aws", or NULL to choose */
    struct account_flags account;
};

/* When none is named: the account's if `live` and it can be read, else the sample. The sample is
 * moved to the cluster's zones when those are elsewhere. Says on standard error what it uses. */
MUST_USE bool prices_load(struct arena *arena, struct price_flags *given,
                          const struct cluster *cluster, bool live, struct catalog *catalog,
                          bool *is_sample, struct error *err);
