/* cast.h - turns a trace's rows into the apps and replicas of a world, and into cues for them. */
#pragma once

#include "simulator/manifests.h"
#include "simulator/replay/trace.h"

/* From this time on, the replica is or is not wanted. */
struct cue {
    int64_t at_ms;
    struct replica *replica;
    bool wanted;
};

struct cues {
    LIST_OF(struct cue);
};

/* Adds what GPU pods need and the manifests lack: a device plugin and, if there is no pool at all,
 * a tainted GPU pool beside the default one. */
void cast_complete_manifests(const struct trace *trace, struct manifests *manifests);

/* Sorted by time; in the world's arena, like the replicas. */
MUST_USE bool cast_trace(const struct trace *trace, struct world *world, struct cues *cues,
                         struct error *err);
