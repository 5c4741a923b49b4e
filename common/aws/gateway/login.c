#include "aws/gateway/login.h"

#include <string.h>

#include "aws/reply.h"
#include "aws/request.h"
#include "base/encoding.h"
#include "base/text.h"
#include "base/timestamp.h"

/* Off EC2, or behind a hop limit of 1, the metadata service is silent rather than refusing. */
#define LOCAL_TIMEOUT_MS (2 * SECOND_MS)
#define STS_TIMEOUT_MS (10 * SECOND_MS)
#define ROLES_PATH "meta-data/iam/security-credentials/"

bool login_begin(struct login *login, const char *region, struct error *err)
{
    *login = (struct login){0};
    login->region = arena_strdup(&login->arena, region);
    if (!region && !aws_metadata_url(&login->arena))
        return error_set(err, ERROR_INVALID, "no region is known: set AWS_REGION");
    if (!aws_source_find(&login->arena, &login->source, err))
        return false;
    if (login->source.kind == AWS_SOURCE_KEYS)
        login->keys = login->source.keys;
    return true;
}

enum login_step login_step(const struct login *login)
{
    if (!login->region)
        return login->metadata_token ? LOGIN_METADATA_REGION : LOGIN_METADATA_TOKEN;
    if (login->keys.access_key)
        return login->roles_assumed < login->source.roles.count ? LOGIN_ASSUME_ROLE : LOGIN_DONE;
    if (login->source.kind == AWS_SOURCE_WEB_IDENTITY)
        return LOGIN_WEB_IDENTITY;
    if (login->source.kind == AWS_SOURCE_CONTAINER)
        return LOGIN_CONTAINER;
    if (!login->metadata_token)
        return LOGIN_METADATA_TOKEN;
    return login->metadata_role ? LOGIN_METADATA_KEYS : LOGIN_METADATA_ROLE;
}

static struct http_request local_request(struct arena *arena, const char *method, const char *url,
                                         struct http_header header)
{
    struct http_request request = {
        .peer = HTTP_PEER_URL, .method = method, .target = url, .timeout_ms = LOCAL_TIMEOUT_MS};
    if (header.value)
        LIST_PUSH(arena, request.headers, header);
    return request;
}

static struct http_request metadata_request(const struct login *login, struct arena *arena,
                                            const char *path)
{
    const char *url = arena_printf(arena, "%s/latest/%s", aws_metadata_url(arena), path);
    if (!login->metadata_token)
        return local_request(arena, "PUT", url,
                             (struct http_header){"X-aws-ec2-metadata-token-ttl-seconds", "60"});
    return local_request(arena, "GET", url,
                         (struct http_header){"X-aws-ec2-metadata-token", login->metadata_token});
}

static struct http_request sts_request(struct arena *arena, const struct aws_role *role,
                                       const char *web_token)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);

    aws_put(arena, parameters, "RoleArn", role->arn);
    aws_put(arena, parameters, "RoleSessionName", role->session_name);
    aws_put(arena, parameters, "WebIdentityToken", web_token);
    aws_put(arena, parameters, "ExternalId", web_token ? NULL : role->external_id);
    struct http_request request = aws_request(
        arena, AWS_STS, web_token ? "AssumeRoleWithWebIdentity" : "AssumeRole", parameters);
    request.timeout_ms = STS_TIMEOUT_MS;
    return request;
}

struct http_request login_request(struct login *login, struct arena *arena)
{
    const struct aws_source *source = &login->source;

    switch (login_step(login)) {
    case LOGIN_METADATA_TOKEN:
        return metadata_request(login, arena, "api/token");
    case LOGIN_METADATA_REGION:
        return metadata_request(login, arena, "meta-data/placement/region");
    case LOGIN_METADATA_ROLE:
        return metadata_request(login, arena, ROLES_PATH);
    case LOGIN_METADATA_KEYS:
        return metadata_request(
            login, arena,
            arena_printf(arena, ROLES_PATH "%s", url_escape(arena, login->metadata_role)));
    case LOGIN_CONTAINER:
        return local_request(arena, "GET", source->url,
                             (struct http_header){"Authorization", source->token});
    case LOGIN_WEB_IDENTITY:
        return sts_request(arena, &source->web_role, source->token);
    default:
        REQUIRE(login->roles_assumed < source->roles.count);
        return sts_request(arena, &source->roles.items[login->roles_assumed], NULL);
    }
}

MUST_USE static bool read_line(struct login *login, const struct http_reply *reply,
                               const char **line, struct error *err)
{
    const char *body = text_or(reply->body, "");

    if (!aws_read_done(reply, "instance metadata", err))
        return false;
    *line = arena_strndup(&login->arena, body, strcspn(body, "\r\n"));
    return **line || error_set(err, ERROR_UNKNOWN, "instance metadata: empty reply");
}

MUST_USE static bool read_keys(const struct doc *fields, struct aws_keys *keys, struct error *err)
{
    keys->session_token = text_or(aws_text(fields, "SessionToken"), aws_text(fields, "Token"));
    keys->expires_unix_ms = timestamp_or_zero(aws_text(fields, "Expiration"));
    return aws_require(fields, "AccessKeyId", &keys->access_key, err) &&
           aws_require(fields, "SecretAccessKey", &keys->secret_key, err);
}

/* A parser's error may quote the text around it, which here is secret. */
static bool fail_quietly(const struct http_reply *reply, const char *what, struct error *err)
{
    if (aws_read_done(reply, what, err))
        error_format(err, ERROR_UNKNOWN, "%s: unreadable reply", what);
    return false;
}

MUST_USE static bool read_json_keys(struct login *login, const struct http_reply *reply,
                                    const char *what, struct error *err)
{
    struct doc *result = NULL;
    if (!aws_read_json(&login->arena, reply, what, &result, err))
        return fail_quietly(reply, what, err);
    return read_keys(result, &login->keys, err);
}

MUST_USE static bool read_sts_keys(struct login *login, const struct http_reply *reply,
                                   const char *action, struct error *err)
{
    struct doc *result = NULL;
    if (!aws_read_xml(&login->arena, reply, action, &result, err))
        return fail_quietly(reply, action, err);
    return read_keys(doc_get(result, "Credentials"), &login->keys, err);
}

bool login_read(struct login *login, const struct http_reply *reply, struct error *err)
{
    switch (login_step(login)) {
    case LOGIN_METADATA_TOKEN:
        return read_line(login, reply, &login->metadata_token, err);
    case LOGIN_METADATA_REGION:
        return read_line(login, reply, &login->region, err);
    case LOGIN_METADATA_ROLE:
        return read_line(login, reply, &login->metadata_role, err);
    case LOGIN_METADATA_KEYS:
        return read_json_keys(login, reply, "instance metadata", err);
    case LOGIN_CONTAINER:
        return read_json_keys(login, reply, "container credentials", err);
    case LOGIN_WEB_IDENTITY:
        return read_sts_keys(login, reply, "AssumeRoleWithWebIdentity", err);
    default:
        login->roles_assumed++;
        return read_sts_keys(login, reply, "AssumeRole", err);
    }
}
