/* status.h - the statuses that the fake kubelet reports, each as a merge patch. */
#pragma once

#include "document/document.h"

/* Sets the Ready condition of a Node, or of a patch. */
void status_set_node_ready(struct arena *arena, struct doc *node, bool ready, int64_t now_unix_ms);
/* `devices` is an object of quantities. */
struct doc *status_of_devices(struct arena *arena, const struct doc *devices);
struct doc *status_of_running_pod(struct arena *arena, int64_t now_unix_ms);
struct doc *status_of_finished_pod(struct arena *arena, int64_t now_unix_ms);
