/* server.h - a loopback HTTP server in a child process, whose paths say how it behaves.
 *
 *     /echo      200, with the request as it was received for a body
 *     /stream    200 and "first", then "second" a little later
 *     /denied    401
 *     /hang      never answers
 *     /drop      closes the connection without an answer
 */
#pragma once

#include "support/child.h"

/* Returns its port. */
int server_start(struct child *child, const char *folder);
