/* message.h - one message on the bus, as plain data. */
#pragma once

#include "base/bytes.h"

/* The scope of what belongs to no cluster. No cluster can have this name. */
#define SCOPE_SHARED "_shared"

struct bus_message {
    const char *topic;
    const char *scope;     /* a cluster's name, or for shared data such as prices, its own */
    const char *publisher; /* the name of the process */
    uint64_t epoch;        /* of a stream; changes when its numbering starts again */
    uint64_t sequence;     /* of a stream */
    int64_t sent_unix_ms;
    struct bytes payload;
};
