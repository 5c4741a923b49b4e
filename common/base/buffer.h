/* buffer.h - growable bytes on the heap, always followed by a NUL. A zeroed buffer is empty. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

struct buffer {
    char *data; /* NULL until something is appended */
    size_t length;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Makes room for `extra` more bytes and returns where they go; buffer_commit counts them. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_commit(struct buffer *buffer, size_t written);

/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);

/* Drops the first `length` bytes. */
void buffer_consume(struct buffer *buffer, size_t length);
void buffer_clear(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
