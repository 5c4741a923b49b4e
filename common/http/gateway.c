#include "http/gateway.h"

void gateways_release(struct gateways *gateways)
{
    for (int peer = 0; peer < HTTP_PEER_COUNT; peer++) {
        if (gateways->by_peer[peer].destroy)
            gateways->by_peer[peer].destroy(gateways->by_peer[peer].context);
    }
    *gateways = (struct gateways){0};
}
