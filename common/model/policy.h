/* policy.h - what "cheapest" means to the operator. A zeroed policy is `balanced`, uncapped. */
#pragma once

#include "base/error.h"

enum policy_kind {
    POLICY_BALANCED,    /* the real bill */
    POLICY_PERFORMANCE, /* the real bill, per unit of CPU speed */
    POLICY_CHEAPEST,    /* list price alone */
};

struct policy {
    enum policy_kind kind;               /* a pool's annotation overrides it */
    int64_t node_fee_microusd_per_hour;  /* licences and agents that are billed by the node */
    int64_t max_nodes;                   /* over the whole cluster; 0 for no cap */
    int64_t max_price_microusd_per_hour; /* likewise, at list price */
};

/* The error lists the names there are. */
MUST_USE bool policy_kind_parse(const char *name, enum policy_kind *kind, struct error *err);
const char *policy_kind_name(enum policy_kind kind);
