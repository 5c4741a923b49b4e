/* wire.h - the cache's commands in Redis's protocol, and its replies out of it. Private. */
#pragma once

#include <hiredis/hiredis.h>

#include "base/buffer.h"
#include "cache/command.h"

/* Appends a command made of the words up to the first NULL. */
void wire_append_words(struct buffer *out, const char *const *words);
#define WIRE_APPEND(out, ...) wire_append_words((out), (const char *const[]){__VA_ARGS__, NULL})

/* Always one Redis command, with one reply. */
void wire_append_command(struct buffer *out, const struct cache_command *command);
/* The result points into `reply`. */
struct cache_reply wire_read_reply(const redisReply *reply, struct arena *arena);
