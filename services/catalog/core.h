/* core.h - the catalog service: keeps one market's catalog fresh, and publishes it.
 *
 * Of a market's replicas one is active. The others follow it, so whichever takes over starts from
 * the last good catalog, even while AWS and the cache are down.
 */
#pragma once

#include "service/core.h"
#include "survey/survey.h"

struct catalog_settings {
    const char *market;          /* NULL for the default */
    const struct catalog *fixed; /* publish this and ask AWS nothing; or NULL */
    struct survey_settings survey;
    const struct catalog *stand_in; /* on-demand prices for when AWS gives none; may be NULL */
    int64_t refresh_ms;             /* types, offerings and on-demand prices; 0 means an hour */
    int64_t spot_refresh_ms;        /* spot prices and reservations; 0 means five minutes */
    bool offering_metrics;          /* two series for each offering */
};

extern const struct core_class catalog_core;
