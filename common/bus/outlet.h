/* outlet.h - the socket on which a process publishes.
 *
 * With keys, only a subscriber whose key is allowed gets through the handshake. ZeroMQ has one such
 * gate for a process, so a process has at most one outlet with keys.
 */
#pragma once

#include "base/address.h"
#include "base/wait.h"
#include "bus/keys.h"
#include "bus/message.h"

struct outlet;

struct outlet_news {
    bool subscriber_came;
    int keys_refused;
};

/* `listen` is numeric; port 0 takes a free one. Without `own`, it must be on loopback. `allowed` is
 * read at each handshake, and must outlast the outlet. */
MUST_USE bool outlet_open(struct address listen, const struct key_pair *own,
                          const struct allowed_keys *allowed, struct outlet **out,
                          struct error *err);
/* What was sent has a moment to go out. */
void outlet_close(struct outlet *outlet);
int outlet_port(const struct outlet *outlet);

/* Drops every subscriber, so that each must show its key again. */
void outlet_drop_subscribers(struct outlet *outlet);

void outlet_send(struct outlet *outlet, const struct bus_message *message);

struct outlet_news outlet_pump(struct outlet *outlet);
void outlet_watch(const struct outlet *outlet, struct wait_set *set);
