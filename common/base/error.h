/* error.h - errors that gather context on the way up.
 *
 * A fallible function is MUST_USE, returns false and fills in a struct error. Each caller may put
 * its own context in front; whoever decides what to do logs the text once. Callers branch on the
 * kind, never on the text.
 */
#pragma once

#include "base/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,     /* bad input; asking again will not help */
    ERROR_RETRY,       /* it definitely did not happen, and may work later */
    ERROR_UNKNOWN,     /* outcome unknown: it may or may not have happened */
    ERROR_DENIED,      /* credentials or permissions */
    ERROR_NOT_FOUND,   /* no such object */
    ERROR_CONFLICT,    /* someone else changed or made it first */
    ERROR_NO_CAPACITY, /* the cloud has none to give */
    ERROR_INTERNAL,    /* a fault of ours, caught before it did harm */
};

struct error {
    enum error_kind kind;
    char text[1024];
};

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_failure(void)
{
    return false;
}

/* Both yield false, for `return error_set(...)`. They are macros so that analysers see that. */
#define error_set(err, kind, ...) (error_format((err), (kind), __VA_ARGS__), error_failure())
#define error_wrap(err, ...) (error_prefix((err), __VA_ARGS__), error_failure())
