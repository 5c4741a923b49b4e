/* mutate.h - small changes to an input, most of which leave it well formed.
 *
 * Flipping bytes seldom gets past a parser to the readers behind it. So most changes swap one word
 * for an awkward one, or drop or repeat a line, and the seeds have one field on each line.
 */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

/* The input must not be empty, and may be afterwards. */
void mutate(struct buffer *input, struct random *random);
