/* macros.h - the compiler features and invariants that all code shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define SCOPED(release) __attribute__((cleanup(release)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice. */
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A broken invariant aborts, in release builds too, because restarting is always safe. */
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(#condition, __FILE__, __LINE__))

_Noreturn void require_failed(const char *condition, const char *file, int line);
