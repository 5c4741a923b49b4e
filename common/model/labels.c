#include "model/labels.h"

#include <string.h>

/* Where the key is, or would go, in the top layer. */
static size_t position(const struct labels *labels, const char *key, bool *found)
{
    size_t low = 0;
    size_t high = labels->count;

    *found = false;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(key, labels->items[middle].key);
        if (order == 0) {
            *found = true;
            return middle;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    for (; labels; labels = labels->below) {
        bool found;
        size_t at = position(labels, key, &found);
        if (found)
            return labels->items[at].value;
    }
    return NULL;
}

void labels_set(struct arena *arena, struct labels *labels, const char *key, const char *value)
{
    bool found;
    size_t at = position(labels, key, &found);

    if (!found) {
        LIST_PUSH(arena, *labels, (struct label){0});
        memmove(labels->items + at + 1, labels->items + at,
                (labels->count - at - 1) * sizeof *labels->items);
    }
    labels->items[at] = (struct label){key, value};
}

struct labels labels_flatten(struct arena *arena, const struct labels *labels)
{
    if (!labels)
        return (struct labels){0};
    struct labels flat = labels_flatten(arena, labels->below);
    LIST_EACH(label, *labels)
        labels_set(arena, &flat, label->key, label->value);
    return flat;
}
