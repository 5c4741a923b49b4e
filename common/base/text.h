/* text.h - small questions about C strings. Every function accepts NULL. */
#pragma once

#include "base/macros.h"

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_is_empty(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* `fallback` when the text is NULL or empty. */
const char *text_or(const char *text, const char *fallback);

/* The whole text must be the number, in decimal and within range. */
MUST_USE bool text_to_int(const char *text, int64_t *value);
MUST_USE bool text_to_double(const char *text, double *value);
