/* map.h - a hash map from text (or any bytes) to pointers.
 *
 * A zeroed map is empty. It copies its keys and does not own its values. Iteration is in order of
 * insertion, so results do not depend on the hash. Entries may be removed during MAP_EACH, but not
 * added.
 */
#pragma once

#include "base/macros.h"

struct map_entry {
    char *key; /* NUL-terminated; NULL once removed */
    void *value;
    uint32_t key_length;
    uint32_t hash;
};

struct map {
    struct map_entry *entries;
    uint32_t *slots;   /* an entry's index + 1, or 0 */
    size_t slot_count; /* a power of two; there is room for half as many entries */
    size_t used;       /* entries, the removed ones too */
    size_t count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a declared name. */
#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = map_next((map), NULL); entry; entry = map_next((map), entry))
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL when the key is absent or NULL. */
void *map_get(const struct map *map, const char *key);
void *map_get_bytes(const struct map *map, const void *key, size_t length);

/* Returns the value replaced, or NULL. */
void *map_put(struct map *map, const char *key, const void *value);

/* Finds the key's entry, or adds one with a NULL value. It is good until the next addition. */
struct map_entry *map_ensure(struct map *map, const void *key, size_t length);

/* Returns the value removed, or NULL. */
void *map_remove(struct map *map, const char *key);

struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
void map_release(struct map *map);
