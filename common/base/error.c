#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

void require_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "stowage: internal error at %s:%d: %s does not hold\n", file, line, condition);
    abort();
}

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    SCOPED(buffer_release) struct buffer text = {0}; /* an argument may be err->text itself */
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    err->kind = kind;
    snprintf(err->text, sizeof err->text, "%s", buffer_text(&text));
}

void error_prefix(struct error *err, const char *format, ...)
{
    char context[sizeof err->text / 2]; /* a long name must not push out the cause */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_format(err, err->kind, "%s: %s", context, err->text);
}
