/* gateway.h - gives HTTP_PEER_KUBERNETES requests their address and credentials.
 *
 * Tokens and certificates in files are read again every minute, and an exec plugin is run again
 * before what it gave expires. TLS is always verified.
 */
#pragma once

#include "http/gateway.h"
#include "kube/config.h"

/* Reads the configuration, and connects to nothing. */
MUST_USE bool kube_gateway_open(const struct kube_settings *settings, struct gateway *gateway,
                                struct error *err);
