/* spelling.h - guessing which word somebody meant. */
#pragma once

#include "base/macros.h"

/* The candidate that a slip or two of the keyboard, or another letter case, would turn into `word`;
 * NULL when there is none. */
const char *spelling_suggest(const char *word, const char *const *candidates, size_t count);
