/* peer.h - independent readers of what we write: Python scripts, run where botocore is at hand. */
#pragma once

#include "base/arena.h"

/* Runs test/support/peers/NAME.py with this as its standard input, and returns its output. Fails
 * the test unless it exits with 0. */
const char *peer_run(struct arena *arena, const char *name, const char *input);
