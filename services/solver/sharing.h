/* sharing.h - which solver does which piece of work. No I/O.
 *
 * Rendezvous hashing with bounded loads: each key goes to the member that it hashes highest with,
 * among those that do not have their share yet. Shares differ by at most one, and a member that
 * comes or goes moves few keys besides its own. Solvers that know the same names agree.
 */
#pragma once

#include "base/list.h"

/* For each key, in the order given, an index into `members`, which must not be empty. */
size_t *sharing_assign(struct arena *arena, const struct strings *keys,
                       const struct strings *members);
