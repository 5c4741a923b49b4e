/* overlays.h - the leader shows on each NodeOverlay whether it is applied. */
#pragma once

#include "launcher/state.h"

void overlays_reconcile(struct launcher *self, struct turn *turn);
