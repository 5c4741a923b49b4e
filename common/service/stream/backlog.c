#include "service/stream/backlog.h"

void backlog_add(struct backlog *backlog, uint64_t sequence, struct bytes payload)
{
    while (backlog->updates.count >= BACKLOG_MAX_UPDATES ||
           (backlog->updates.count && backlog->bytes + payload.length > BACKLOG_MAX_BYTES))
        backlog_drop_through(backlog, backlog->updates.items[backlog->updates.count / 2].sequence);

    size_t at = backlog->updates.count;
    while (at > 0 && backlog->updates.items[at - 1].sequence > sequence)
        at--;
    if (at > 0 && backlog->updates.items[at - 1].sequence == sequence)
        return;

    struct held_update held = {.sequence = sequence};
    buffer_append(&held.payload, payload.data, payload.length);
    backlog->bytes += payload.length;
    LIST_PUSH(NULL, backlog->updates, held);
    struct held_update *place = &backlog->updates.items[at];
    memmove(place + 1, place, (backlog->updates.count - 1 - at) * sizeof held);
    *place = held;
}

uint64_t backlog_reach(const struct backlog *backlog, uint64_t sequence)
{
    LIST_EACH(held, backlog->updates)
        sequence += held->sequence == sequence + 1;
    return sequence;
}

void backlog_drop_through(struct backlog *backlog, uint64_t sequence)
{
    struct held_update *items = backlog->updates.items;
    size_t dropped = 0;
    for (; dropped < backlog->updates.count && items[dropped].sequence <= sequence; dropped++) {
        backlog->bytes -= items[dropped].payload.length;
        buffer_release(&items[dropped].payload);
    }
    backlog->updates.count -= dropped;
    if (dropped)
        memmove(items, items + dropped, backlog->updates.count * sizeof *items);
}

void backlog_release(struct backlog *backlog)
{
    backlog_drop_through(backlog, UINT64_MAX);
    LIST_FREE(backlog->updates);
}
