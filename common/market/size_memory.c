#include "market/size_memory.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "proto/catalog.h"

#define KEPT_FOR_MS (60 * DAY_MS)
#define SYNC_EVERY_MS MINUTE_MS

struct size_memory {
    struct arena arena;
    const char *key;
    struct learned_sizes sizes;
    uint64_t pending; /* the timer or the cache command that is out */
};

static void store(const struct size_memory *memory, struct turn *turn,
                  const struct learned_size *size)
{
    const struct seen_size seen = {size->type_name, size->node_class, size->memory_bytes};
    const struct cache_command command = {
        .verb = CACHE_HASH_SET,
        .key = memory->key,
        .field = arena_printf(turn->arena, "%s/%s", size->type_name, text_or(size->node_class, "")),
        .value = proto_pack(&seen_size_type, &seen, turn->arena),
        .ttl_ms = KEPT_FOR_MS,
    };
    turn_cache(turn, &command, THEN_NOTHING);
}

static void load(void *context, const struct event *event, struct turn *turn);

/* Takes what other processes have learned, and gives back what the cache lacks or has lost. */
static void merge(void *context, const struct event *event, struct turn *turn)
{
    struct size_memory *memory = context;
    struct learned_sizes cached = {0};

    LIST_EACH(entry, event->cache->entries) {
        struct seen_size seen;
        struct error err;
        if (!proto_decode(&seen_size_type, entry->value, turn->arena, &seen, &err))
            continue;
        const struct learned_size size = {seen.instance_type, seen.node_class, seen.memory_bytes};
        learned_sizes_add(turn->arena, &cached, size);
        learned_sizes_add(&memory->arena, &memory->sizes, size);
    }
    LIST_EACH(size, memory->sizes)
        if (event->cache->ok && learned_sizes_add(turn->arena, &cached, *size))
            store(memory, turn, size);
    memory->pending = turn_timer(turn, turn->now.ms + SYNC_EVERY_MS, THEN(load, memory));
}

static void load(void *context, const struct event *event, struct turn *turn)
{
    struct size_memory *memory = context;
    (void)event;
    memory->pending = turn_cache(turn, &(struct cache_command){CACHE_HASH_GET, .key = memory->key},
                                 THEN(merge, memory));
}

struct size_memory *size_memory_start(struct turn *turn, const char *cluster_name)
{
    struct size_memory *memory = HEAP_NEW(struct size_memory, 1);
    memory->key = cache_key(&memory->arena, cluster_name, "node-sizes");
    load(memory, NULL, turn);
    return memory;
}

void size_memory_stop(struct size_memory *memory, struct turn *turn)
{
    if (memory)
        turn_cancel(turn, memory->pending);
    size_memory_free(memory);
}

void size_memory_free(struct size_memory *memory)
{
    if (memory)
        arena_release(&memory->arena);
    free(memory);
}

void size_memory_observe(struct size_memory *memory, struct turn *turn,
                         const struct cluster *cluster)
{
    if (!learned_sizes_observe(&memory->arena, &memory->sizes, cluster))
        return;
    turn_cancel(turn, memory->pending);
    load(memory, NULL, turn);
}

struct learned_sizes size_memory_recall(const struct size_memory *memory, struct arena *arena)
{
    struct learned_sizes copy = {0};
    LIST_EACH(size, memory->sizes)
        learned_sizes_add(arena, &copy, *size);
    return copy;
}
