#include "launcher/disruption/pool_hash.h"

#include <inttypes.h>

#include "base/hash.h"

static uint64_t hash_labels(uint64_t seed, const struct labels *labels)
{
    LIST_EACH(label, *labels)
        seed = hash_text(hash_text(seed, label->key), label->value);
    return hash_number(seed, labels->count);
}

static uint64_t hash_taints(uint64_t seed, const struct taints *taints)
{
    uint64_t sum = 0;

    LIST_EACH(taint, *taints)
        sum += hash_text(hash_text(taint->effect, taint->key), taint->value);
    return hash_number(seed, sum);
}

const char *pool_hash(struct arena *arena, const struct view_object *pool)
{
    const struct node_pool *read = pool->pool;
    uint64_t hash = hash_text(0, read->node_class_name);

    hash = hash_labels(hash_labels(hash, &read->labels), &read->annotations);
    hash = hash_taints(hash_taints(hash, &read->taints), &read->startup_taints);
    hash = hash_number(hash, (uint64_t)read->expire_after_ms);
    hash = hash_number(hash, (uint64_t)read->termination_grace_ms);
    return arena_printf(arena, "%" PRIu64, hash);
}
