/* server.h - puts the simulated cloud on a socket and on the real clock.
 *
 * Each connection has a thread, so that it can wait out a long poll or a delayed reply; one lock
 * guards the cloud.
 */
#pragma once

#include "sandbox/wire/wire.h"

struct sandbox_server;

int64_t sandbox_clock_unix_ms(void);

/* The wire is the server's until it is stopped. */
MUST_USE bool sandbox_server_start(struct wire *wire, const char *address, int64_t port,
                                   struct sandbox_server **server, struct error *err);
void sandbox_server_stop(struct sandbox_server *server);
