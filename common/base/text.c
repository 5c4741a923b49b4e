#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_is_empty(const char *text)
{
    return !text || !*text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

const char *text_or(const char *text, const char *fallback)
{
    return text_is_empty(text) ? fallback : text;
}

static bool is_made_of(const char *text, const char *characters)
{
    return !text_is_empty(text) && text[strspn(text, characters)] == '\0';
}

bool text_to_int(const char *text, int64_t *value)
{
    char *end;

    if (!is_made_of(text, "+-0123456789"))
        return false;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

bool text_to_double(const char *text, double *value)
{
    char *end;

    if (!is_made_of(text, "+-0123456789.eE"))
        return false;
    *value = strtod(text, &end);
    return *end == '\0' && isfinite(*value);
}
