/* timestamp.h - times and durations as Kubernetes and AWS write them. Reads no clock. */
#pragma once

#include "base/arena.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* RFC 3339, with any fraction and offset. NULL fails. */
MUST_USE bool timestamp_parse(const char *text, int64_t *unix_ms);
/* 0 when it is NULL or malformed. */
int64_t timestamp_or_zero(const char *text);
/* "2026-03-01T12:00:00Z", rounded down to the second. */
char *timestamp_format(struct arena *arena, int64_t unix_ms);
/* "2026-03-01T12:00:00.250000Z", as a Lease wants it. */
char *timestamp_format_micro(struct arena *arena, int64_t unix_ms);

/* A Go duration that is not negative: "1h30m", "1.5s", "250ms", "0". NULL fails. */
MUST_USE bool duration_parse(const char *text, int64_t *ms);
/* The shortest Go duration: "1h30m", "2s", "1s500ms", "0s". */
char *duration_format(struct arena *arena, int64_t ms);
