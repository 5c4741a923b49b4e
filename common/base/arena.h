/* arena.h - memory that is all released at once.
 *
 * A zeroed arena is ready for use. Its first block is small, so an arena for each cached object is
 * affordable. Allocations are zeroed, aligned to 8 bytes and never NULL. Not thread-safe.
 */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

struct arena {
    struct arena_block *blocks;
    size_t used; /* of the newest block */
};

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))

MUST_USE void *arena_alloc(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));
MUST_USE void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));

/* NULL gives NULL. */
MUST_USE char *arena_strdup(struct arena *arena, const char *text);
/* Copies exactly `length` bytes and terminates them. */
MUST_USE char *arena_strndup(struct arena *arena, const char *text, size_t length);
MUST_USE char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
MUST_USE char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

/* Frees everything and leaves the arena ready for use again. */
void arena_release(struct arena *arena);
