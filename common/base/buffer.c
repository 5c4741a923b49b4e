#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    REQUIRE(extra < SIZE_MAX / 4);
    size_t needed = buffer->length + extra + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = MAX(needed, buffer->capacity * 2 + 64);
        buffer->data = heap_resize(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_commit(struct buffer *buffer, size_t written)
{
    REQUIRE(buffer->length + written < buffer->capacity);
    buffer->length += written;
    buffer->data[buffer->length] = '\0';
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer_commit(buffer, length);
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_char(struct buffer *buffer, char character)
{
    buffer_append(buffer, &character, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    enum {
        USUAL_BYTES = 128
    };
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(buffer_reserve(buffer, USUAL_BYTES), USUAL_BYTES, format, arguments);
    REQUIRE(length >= 0);
    if (length >= USUAL_BYTES)
        vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer_commit(buffer, (size_t)length);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    REQUIRE(length <= buffer->length);
    if (length == 0)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

void buffer_clear(struct buffer *buffer)
{
    buffer_consume(buffer, buffer->length);
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
