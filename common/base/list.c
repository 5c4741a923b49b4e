#include "base/list.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

void *list_reserve(struct arena *arena, void *items, size_t count, size_t *capacity,
                   size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(count * 2, 2);
    if (!arena)
        return heap_resize(items, *capacity, item_size);
    void *grown = arena_alloc(arena, *capacity, item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

bool strings_contain(const struct strings *strings, const char *text)
{
    LIST_EACH(item, *strings) {
        if (text && strcmp(*item, text) == 0)
            return true;
    }
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_unique(struct strings *strings)
{
    size_t kept = 0;

    LIST_SORT(*strings, compare_strings);
    LIST_EACH(item, *strings) {
        if (kept == 0 || strcmp(strings->items[kept - 1], *item) != 0)
            strings->items[kept++] = *item;
    }
    strings->count = kept;
}

char *strings_join(struct arena *arena, const struct strings *strings, const char *separator)
{
    SCOPED(buffer_release) struct buffer joined = {0};

    LIST_EACH(item, *strings)
        buffer_printf(&joined, "%s%s", item == strings->items ? "" : separator, *item);
    return arena_strdup(arena, buffer_text(&joined));
}

struct strings strings_split(struct arena *arena, const char *text, char separator)
{
    struct strings parts = {0};

    while (text && *text) {
        const char *end = strchrnul(text, separator);
        if (end > text)
            LIST_PUSH(arena, parts, arena_strndup(arena, text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
    return parts;
}
