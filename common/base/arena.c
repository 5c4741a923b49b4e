#include "base/arena.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK_BYTES = 240,
    LARGEST_BLOCK_BYTES = 256 * 1024,
};

struct arena_block {
    struct arena_block *next;
    size_t size;
    unsigned char bytes[];
};

static struct arena_block *block_new(size_t size, struct arena_block *next)
{
    struct arena_block *block = heap_alloc(1, sizeof *block + size);
    block->next = next;
    block->size = size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    REQUIRE(!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);

    struct arena_block *newest = arena->blocks;
    if (!newest || bytes > newest->size - arena->used) {
        size_t grown = newest ? MIN(newest->size * 2, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        if (newest && bytes > grown / 2) {
            /* A large request gets a block of its own, and the newest keeps its free room. */
            newest->next = block_new(bytes, newest->next);
            return newest->next->bytes;
        }
        arena->blocks = newest = block_new(MAX(grown, bytes), newest);
        arena->used = 0;
    }
    void *start = newest->bytes + arena->used;
    arena->used += bytes;
    return start;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, 1, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, 1, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char short_text[256];
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, arguments);
    REQUIRE(length >= 0);
    char *text = arena_alloc(arena, 1, (size_t)length + 1);
    if ((size_t)length < sizeof short_text)
        memcpy(text, short_text, (size_t)length + 1);
    else
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->used = 0;
}
