#include "cache/memory.h"

#include "base/buffer.h"
#include "base/memory.h"

struct item {
    int64_t expires_ms;
    struct buffer value;
    struct map fields; /* of struct item, when this is a hash */
};

static void item_free(struct item *item)
{
    if (!item)
        return;
    MAP_EACH(entry, &item->fields)
        item_free(entry->value);
    map_release(&item->fields);
    buffer_release(&item->value);
    free(item);
}

static struct item *put(struct map *items, const char *key, struct bytes value)
{
    struct item *item = HEAP_NEW(struct item, 1);
    item->expires_ms = INT64_MAX;
    if (value.length)
        buffer_append(&item->value, value.data, value.length);
    item_free(map_put(items, key, item));
    return item;
}

static struct bytes value_of(const struct item *item, struct arena *arena)
{
    return bytes_copy(arena, (struct bytes){buffer_text(&item->value), item->value.length});
}

static bool holds(const struct item *item, struct bytes value)
{
    return item && item->value.length == value.length &&
           memcmp(buffer_text(&item->value), value.data, value.length) == 0;
}

static void expire_later(struct item *item, const struct cache_command *command, int64_t now_ms)
{
    if (command->ttl_ms > 0)
        item->expires_ms = now_ms + command->ttl_ms;
}

static struct item *find_live(struct map *items, const char *key, int64_t now_ms)
{
    struct item *item = map_get(items, key);
    if (!item || now_ms < item->expires_ms)
        return item;
    item_free(map_remove(items, key));
    return NULL;
}

static void list_fields(const struct item *hash, struct arena *arena, struct cache_reply *reply)
{
    MAP_EACH(entry, &hash->fields) {
        LIST_PUSH(
            arena, reply->entries,
            (struct cache_entry){arena_strdup(arena, entry->key), value_of(entry->value, arena)});
    }
}

static void enlist(struct item *hash, const struct cache_command *command, int64_t now_ms)
{
    if (command->field)
        expire_later(put(&hash->fields, command->field, command->value), command, now_ms);
    MAP_EACH(entry, &hash->fields)
        find_live(&hash->fields, entry->key, now_ms);
}

struct cache_reply memory_cache_run(struct memory_cache *cache, const struct cache_command *command,
                                    int64_t now_ms, struct arena *arena)
{
    struct cache_reply reply = {.ok = true};
    struct item *item = find_live(&cache->items, command->key, now_ms);
    switch (command->verb) {
    case CACHE_GET:
        if (item)
            reply.value = value_of(item, arena);
        break;
    case CACHE_SET:
        expire_later(put(&cache->items, command->key, command->value), command, now_ms);
        break;
    case CACHE_HOLD:
        if (!item || holds(item, command->value)) {
            item = put(&cache->items, command->key, command->value);
            expire_later(item, command, now_ms);
        }
        reply.value = value_of(item, arena);
        break;
    case CACHE_DELETE:
    case CACHE_RELEASE:
        if (command->verb == CACHE_DELETE || holds(item, command->value))
            item_free(map_remove(&cache->items, command->key));
        break;
    case CACHE_HASH_SET:
        if (!item)
            item = put(&cache->items, command->key, (struct bytes){0});
        put(&item->fields, command->field, command->value);
        expire_later(item, command, now_ms);
        break;
    case CACHE_HASH_DELETE:
        if (item)
            item_free(map_remove(&item->fields, command->field));
        break;
    case CACHE_ENLIST:
        if (!item)
            item = put(&cache->items, command->key, (struct bytes){0});
        enlist(item, command, now_ms);
        list_fields(item, arena, &reply);
        break;
    case CACHE_HASH_GET:
        if (item)
            list_fields(item, arena, &reply);
        break;
    }
    return reply;
}

void memory_cache_flush(struct memory_cache *cache)
{
    MAP_EACH(entry, &cache->items)
        item_free(entry->value);
    map_release(&cache->items);
}
