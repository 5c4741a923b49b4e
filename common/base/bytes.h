/* bytes.h - a view of bytes that someone else owns. */
#pragma once

#include <string.h>

#include "base/arena.h"

struct bytes {
    const char *data; /* NULL when absent */
    size_t length;
};

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){text, text ? strlen(text) : 0};
}

/* The copy is followed by a NUL. Absent stays absent. */
static inline struct bytes bytes_copy(struct arena *arena, struct bytes bytes)
{
    if (bytes.data)
        bytes.data = arena_strndup(arena, bytes.data, bytes.length);
    return bytes;
}
