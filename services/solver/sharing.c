#include "solver/sharing.h"

#include "base/hash.h"

size_t *sharing_assign(struct arena *arena, const struct strings *keys,
                       const struct strings *members)
{
    REQUIRE(members->count > 0);

    size_t *owners = ARENA_NEW(arena, size_t, keys->count);
    size_t *loads = ARENA_NEW(arena, size_t, members->count);
    const size_t share = keys->count / members->count;
    size_t extras_left = keys->count % members->count;

    for (size_t key = 0; key < keys->count; key++) {
        uint64_t highest = 0;

        for (size_t member = 0; member < members->count; member++) {
            const uint64_t weight =
                hash_text(hash_text(0, keys->items[key]), members->items[member]);

            if (loads[member] < share + (extras_left > 0) && weight >= highest) {
                highest = weight;
                owners[key] = member;
            }
        }
        if (++loads[owners[key]] > share)
            extras_left--;
    }
    return owners;
}
