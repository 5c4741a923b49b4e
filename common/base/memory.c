#include "base/memory.h"

#include <string.h>

void *heap_alloc(size_t count, size_t size)
{
    void *block = calloc(MAX(count, 1), MAX(size, 1));
    REQUIRE(block);
    return block;
}

void *heap_resize(void *block, size_t count, size_t size)
{
    void *resized = reallocarray(block, MAX(count, 1), MAX(size, 1));
    REQUIRE(resized);
    return resized;
}

char *heap_strdup(const char *text)
{
    if (!text)
        return NULL;
    char *copy = strdup(text);
    REQUIRE(copy);
    return copy;
}
