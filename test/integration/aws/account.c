#include "account.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "support/testing.h"

void account_isolate(const char *endpoint_url)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct strings names = {0};

    for (char **entry = environ; *entry; entry++) {
        if (text_starts_with(*entry, "AWS_"))
            LIST_PUSH(&arena, names, arena_strndup(&arena, *entry, strcspn(*entry, "=")));
    }
    LIST_EACH(name, names)
        unsetenv(*name);
    setenv("AWS_ENDPOINT_URL", endpoint_url, 1);
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", endpoint_url, 1);
    setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
    setenv("no_proxy", "*", 1);
}

void account_client_open(struct account_client *client)
{
    struct aws_settings settings = {.region = "us-east-1"};
    struct error err;

    *client = (struct account_client){0};
    assert_ok(
        aws_gateway_open(&client->arena, &settings, &client->gateways.by_peer[HTTP_PEER_AWS], &err),
        &err);
    client->http = http_client_new(&client->gateways);
}

void account_client_close(struct account_client *client)
{
    http_client_free(client->http);
    gateways_release(&client->gateways);
    arena_release(&client->arena);
}

const struct http_reply *account_call(struct account_client *client, struct http_request request)
{
    struct http_reply *reply = ARENA_NEW(&client->arena, struct http_reply, 1);
    http_client_call(client->http, &request, &client->arena, reply);
    return reply;
}
