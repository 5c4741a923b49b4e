/* account.h - the process's AWS settings, for tests that must reach only their own servers. */
#pragma once

#include "aws/gateway.h"
#include "http/client.h"

/* Removes every AWS variable, turns metadata and the shared files off, and sends every service to
 * this address. */
void account_isolate(const char *endpoint_url);

/* A client behind a gateway that is opened now, in us-east-1. */
struct account_client {
    struct arena arena;
    struct gateways gateways;
    struct http_client *http;
};

void account_client_open(struct account_client *client);
void account_client_close(struct account_client *client);
/* The reply lasts as long as the client. */
const struct http_reply *account_call(struct account_client *client, struct http_request request);
