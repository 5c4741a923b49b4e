/* trial.h - one seed: a made-up cluster and workload, four minutes of faults, and then calm. */
#pragma once

#include "simulator/faults/promises.h"

/* A safeguard to defeat, in order to show that the checks notice. */
enum safeguard {
    SAFEGUARD_NONE,
    SAFEGUARD_CLIENT_TOKEN, /* a repeated CreateFleet carries a new token */
    SAFEGUARD_RECHECK,      /* the launcher takes plans on trust */
    SAFEGUARD_RESYNC,       /* followers of a stream carry on across gaps */
};

struct trial_options {
    uint64_t seed;
    const struct catalog *catalog;
    enum safeguard broken;
    FILE *log; /* or NULL */
};

/* The report has the seed, the faults, what was done and, if a promise broke, a member "breach". */
MUST_USE bool trial_run(struct arena *arena, const struct trial_options *options,
                        struct doc **report, struct error *err);
