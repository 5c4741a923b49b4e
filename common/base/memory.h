/* memory.h - heap allocation that cannot fail: exhausted memory aborts. Release with free(). */
#pragma once

#include <stdlib.h>

#include "base/macros.h"

#define HEAP_NEW(type, count) ((type *)heap_alloc((count), sizeof(type)))

/* Zeroed, and never NULL. */
MUST_USE void *heap_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
MUST_USE void *heap_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* NULL gives NULL. */
MUST_USE char *heap_strdup(const char *text);
