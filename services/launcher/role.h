/* role.h - whether this launcher leads, works or stands by. It follows from the Lease and the view.
 */
#pragma once

#include "launcher/state.h"

void role_contend(struct launcher *self, struct turn *turn);

/* Call at the end of every turn. It also winds a stopping launcher down. Returns whether it may
 * act. */
bool role_keep(struct launcher *self, struct turn *turn);
