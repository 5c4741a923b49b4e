#include "aws/gateway.h"

#include <string.h>

#include "aws/gateway/endpoint.h"
#include "aws/gateway/login.h"
#include "aws/gateway/pacer.h"
#include "aws/gateway/profile.h"
#include "aws/reply.h"
#include "aws/request.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/timestamp.h"

#define RENEW_AHEAD_MS (5 * MINUTE_MS)
#define REREAD_MS (5 * MINUTE_MS) /* keys without an expiry may still be replaced in their file */
#define LONGEST_BACKOFF_MS (16 * SECOND_MS)

struct aws_gateway {
    char *region;
    struct pacer pacer;

    struct login current; /* the last that succeeded */
    struct login attempt;
    bool attempting;
    bool fetch_out;
    int64_t next_attempt_unix_ms;
    int64_t backoff_ms;   /* 0 unless the last attempt failed */
    struct error failure; /* why it did */
};

const char *aws_default_region(struct arena *arena)
{
    const char *region = text_or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"));
    if (!text_is_empty(region))
        return region;
    struct labels profile = aws_profile_load(arena, aws_profile_name());
    return labels_get(&profile, "region");
}

struct aws_gateway *aws_gateway_new(const char *region)
{
    SCOPED(arena_release) struct arena scratch = {0};
    struct aws_gateway *gateway = HEAP_NEW(struct aws_gateway, 1);

    gateway->region = heap_strdup(text_is_empty(region) ? aws_default_region(&scratch) : region);
    return gateway;
}

void aws_gateway_free(struct aws_gateway *gateway)
{
    if (!gateway)
        return;
    arena_release(&gateway->current.arena);
    arena_release(&gateway->attempt.arena);
    pacer_release(&gateway->pacer);
    free(gateway->region);
    free(gateway);
}

static void fail_attempt(struct aws_gateway *gateway, int64_t now_unix_ms)
{
    error_prefix(&gateway->failure, "AWS credentials");
    arena_release(&gateway->attempt.arena);
    gateway->attempting = false;
    gateway->backoff_ms = MIN(MAX(gateway->backoff_ms * 2, SECOND_MS), LONGEST_BACKOFF_MS);
    gateway->next_attempt_unix_ms = now_unix_ms + gateway->backoff_ms;
}

static bool usable(const struct aws_keys *keys, int64_t now_unix_ms)
{
    return keys->access_key && (keys->expires_unix_ms == 0 || now_unix_ms < keys->expires_unix_ms);
}

static void finish_attempt_if_done(struct aws_gateway *gateway, int64_t now_unix_ms)
{
    const struct aws_keys *keys = &gateway->attempt.keys;

    if (login_step(&gateway->attempt) != LOGIN_DONE)
        return;
    if (!usable(keys, now_unix_ms)) {
        error_format(&gateway->failure, ERROR_DENIED, "they have expired already; check the clock");
        fail_attempt(gateway, now_unix_ms);
        return;
    }
    int64_t life_ms = keys->expires_unix_ms - now_unix_ms;
    gateway->next_attempt_unix_ms =
        now_unix_ms +
        (keys->expires_unix_ms == 0 ? REREAD_MS : MAX(life_ms - RENEW_AHEAD_MS, life_ms / 2));
    gateway->backoff_ms = 0;
    gateway->attempting = false;
    arena_release(&gateway->current.arena);
    gateway->current = gateway->attempt;
    gateway->attempt = (struct login){0};
    if (!gateway->region)
        gateway->region = heap_strdup(gateway->current.region);
}

static void renew_if_due(struct aws_gateway *gateway, int64_t now_unix_ms)
{
    if (gateway->attempting || now_unix_ms < gateway->next_attempt_unix_ms)
        return;
    gateway->attempting = true;
    if (login_begin(&gateway->attempt, gateway->region, &gateway->failure))
        finish_attempt_if_done(gateway, now_unix_ms);
    else
        fail_attempt(gateway, now_unix_ms);
}

/* Copies the keys, which a renewal may free before the request is sent. */
MUST_USE static bool route_to_aws(struct arena *arena, const struct login *login,
                                  const struct http_request *request, struct aws_route *route,
                                  struct error *err)
{
    struct aws_endpoint endpoint;

    if (!aws_endpoint_find(arena, request->aws_service, login->region, &endpoint, err))
        return false;
    *route = (struct aws_route){.url = arena_printf(arena, "%s%s", endpoint.url, request->target)};
    LIST_EACH(header, request->headers)
        LIST_PUSH(arena, route->headers, *header);
    if (!login->keys.access_key)
        return true;

    const char *token = arena_strdup(arena, login->keys.session_token);
    if (token && strpbrk(token, "\r\n"))
        return error_set(err, ERROR_INVALID, "AWS credentials: the session token has a line break");
    if (token)
        LIST_PUSH(arena, route->headers, (struct http_header){"X-Amz-Security-Token", token});
    route->sigv4 =
        arena_printf(arena, "aws:amz:%s:%s", endpoint.signing_region, request->aws_service);
    route->access_key = arena_strdup(arena, login->keys.access_key);
    route->secret_key = arena_strdup(arena, login->keys.secret_key);
    return true;
}

enum aws_route_status aws_gateway_route(struct aws_gateway *gateway, struct arena *arena,
                                        const struct http_request *request, int64_t now_unix_ms,
                                        struct aws_route *route, int64_t *retry_unix_ms,
                                        struct error *err)
{
    renew_if_due(gateway, now_unix_ms);
    if (usable(&gateway->current.keys, now_unix_ms)) {
        const char *action = aws_request_action(arena, request);
        if (!pacer_admit(&gateway->pacer, action, now_unix_ms, retry_unix_ms))
            return AWS_ROUTE_WAIT;
        if (route_to_aws(arena, &gateway->current, request, route, err))
            return AWS_ROUTE_SEND;
    } else if (gateway->attempting) {
        *retry_unix_ms = now_unix_ms + SECOND_MS;
        return AWS_ROUTE_WAIT;
    } else {
        *err = gateway->failure;
    }
    err->kind = ERROR_RETRY; /* it was never sent */
    return AWS_ROUTE_FAILED;
}

bool aws_gateway_next_fetch(struct aws_gateway *gateway, struct arena *arena, int64_t now_unix_ms,
                            struct http_request *request, struct aws_route *route)
{
    if (!gateway->attempting || gateway->fetch_out)
        return false;
    *request = login_request(&gateway->attempt, arena);
    if (request->peer == HTTP_PEER_URL) {
        *route = (struct aws_route){.url = request->target,
                                    .headers = request->headers,
                                    .direct = text_starts_with(request->target, "http://")};
    } else if (!route_to_aws(arena, &gateway->attempt, request, route, &gateway->failure)) {
        fail_attempt(gateway, now_unix_ms);
        return false;
    }
    gateway->fetch_out = true;
    return true;
}

void aws_gateway_fetched(struct aws_gateway *gateway, const struct http_reply *reply,
                         int64_t now_unix_ms)
{
    REQUIRE(gateway->fetch_out);
    gateway->fetch_out = false;
    if (login_read(&gateway->attempt, reply, &gateway->failure))
        finish_attempt_if_done(gateway, now_unix_ms);
    else
        fail_attempt(gateway, now_unix_ms);
}

void aws_gateway_observe(struct aws_gateway *gateway, const struct http_request *request,
                         const struct http_reply *reply, int64_t now_unix_ms)
{
    SCOPED(arena_release) struct arena scratch = {0};

    if (reply->status == 0)
        return;
    const char *code = aws_error_code(&scratch, reply);
    pacer_observe(&gateway->pacer, aws_request_action(&scratch, request),
                  reply->status == 429 || aws_code_is_throttling(code), now_unix_ms);

    bool expired = text_starts_with(code, "ExpiredToken") || text_equal(code, "RequestExpired");
    if (expired && gateway->backoff_ms == 0)
        gateway->next_attempt_unix_ms = MIN(gateway->next_attempt_unix_ms, now_unix_ms);
}
