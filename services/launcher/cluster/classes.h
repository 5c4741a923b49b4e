/* classes.h - hands the view's EC2NodeClasses to node_class/, and as leader stores what it finds.
 */
#pragma once

#include "launcher/state.h"

/* Returns whether a write has yet to show in the view. */
bool classes_reconcile(struct launcher *self, struct turn *turn);
