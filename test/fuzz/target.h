/* target.h - the fuzz targets: one for each reader of bytes that come from outside.
 *
 * A target fails by crashing, hanging, leaking, drawing a sanitizer's report, or breaking a REQUIRE
 * of its own, such as that what was written can be read back. Run from the project's root.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/list.h"

struct seeds {
    LIST_OF(struct bytes);
};

struct target {
    const char *name;
    /* The input is followed by a NUL. Returns whether it was accepted, as every seed must be. */
    bool (*run)(struct bytes input, struct arena *arena);
    /* Optional. Without it, the seeds are the files in test/fuzz/seeds/NAME. */
    struct seeds (*make_seeds)(struct arena *arena);
    int short_runs; /* as many as CI has time for */
};

extern const struct target fuzz_aws, fuzz_bus, fuzz_catalog, fuzz_commitments, fuzz_cron, fuzz_json,
    fuzz_manifest, fuzz_notice, fuzz_scalar, fuzz_settings, fuzz_trace, fuzz_user_data, fuzz_view,
    fuzz_watch, fuzz_xml, fuzz_yaml;

/* Ends with NULL. */
extern const struct target *const targets[];
const struct target *target_named(const char *name);

struct seeds seeds_in_folder(struct arena *arena, const char *name);
struct seeds target_seeds(const struct target *target, struct arena *arena);
/* On a copy that is exactly as large as the input and its NUL, so that overruns are seen. */
bool target_run(const struct target *target, struct bytes input);

/* Returns `ok`, having checked that a refusal says why. */
bool explained(bool ok, const struct error *err);
