/* backlog.h - updates that came before their turn, in order of number. A zeroed one is empty.
 *
 * It is bounded: when it is full the oldest go, and a newer snapshot must make up for them.
 */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/list.h"

enum {
    BACKLOG_MAX_UPDATES = 20000,
    BACKLOG_MAX_BYTES = 64 << 20,
};

struct held_update {
    uint64_t sequence;
    struct buffer payload;
};

struct backlog {
    LIST(struct held_update) updates;
    size_t bytes;
};

/* Copies the payload. A repeat is ignored. */
void backlog_add(struct backlog *backlog, uint64_t sequence, struct bytes payload);
/* The last number that can be reached from `sequence` without a gap. */
uint64_t backlog_reach(const struct backlog *backlog, uint64_t sequence);
void backlog_drop_through(struct backlog *backlog, uint64_t sequence);
void backlog_release(struct backlog *backlog);
