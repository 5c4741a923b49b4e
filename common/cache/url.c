#include "cache/url.h"

#include <string.h>

#include "base/encoding.h"
#include "base/text.h"

enum {
    REDIS_PORT = 6379,
    SENTINEL_PORT = 26379,
};

/* Here, unlike in a form, a plus sign stands for itself. */
static const char *unescape(struct arena *arena, const char *text, size_t length)
{
    SCOPED(buffer_release) struct buffer escaped = {0};
    for (size_t i = 0; i < length; i++)
        buffer_append(&escaped, text[i] == '+' ? "%2B" : &text[i], text[i] == '+' ? 3 : 1);
    return form_unescape(arena, buffer_text(&escaped), escaped.length);
}

static bool read_login(struct arena *arena, const char *text, const char *end,
                       struct redis_options *options, struct error *err)
{
    const char *colon = memchr(text, ':', (size_t)(end - text));
    const char *user = unescape(arena, text, (size_t)((colon ? colon : end) - text));
    const char *password = colon ? unescape(arena, colon + 1, (size_t)(end - colon - 1)) : "";
    if (!user || !password)
        return error_set(err, ERROR_INVALID, "the user or password has a malformed %% escape");
    options->user = text_or(user, options->user);
    options->password = text_or(password, options->password);
    return true;
}

static bool read_servers(struct arena *arena, const char *text, bool sentinel,
                         struct redis_options *options, struct error *err)
{
    struct strings hosts = strings_split(arena, text, ',');
    if (!hosts.count || (hosts.count > 1 && !sentinel))
        return error_set(err, ERROR_INVALID, "expected one host, or several sentinels");
    LIST_EACH(host, hosts) {
        struct address server;
        if (!address_parse(arena, *host, sentinel ? SENTINEL_PORT : REDIS_PORT, &server, err))
            return false;
        LIST_PUSH(arena, options->servers, server);
    }
    return true;
}

static bool read_path(struct arena *arena, const char *path, bool sentinel,
                      struct redis_options *options, struct error *err)
{
    struct strings parts = strings_split(arena, path, '/');
    if (sentinel && !parts.count)
        return error_set(err, ERROR_INVALID, "expected the master's name after the sentinels");
    if (sentinel)
        options->master_name = parts.items[0];
    size_t at = sentinel;
    if (parts.count == at ||
        (parts.count == at + 1 && text_to_int(parts.items[at], &options->database) &&
         options->database >= 0))
        return true;
    return error_set(err, ERROR_INVALID, "only a database's number may end it");
}

bool redis_url_parse(struct arena *arena, const char *url, struct redis_options *options,
                     struct error *err)
{
    options->tls = text_starts_with(url, "rediss");
    const char *rest = text_starts_with(url, "redis") ? url + strlen("redis") + options->tls : "";
    bool sentinel = text_starts_with(rest, "+sentinel://");
    if (!sentinel && !text_starts_with(rest, "://"))
        return error_set(err, ERROR_INVALID,
                         "expected redis://, rediss://, redis+sentinel:// or rediss+sentinel://");
    rest = strstr(rest, "://") + strlen("://");

    const char *at = strrchr(rest, '@');
    if (at && !read_login(arena, rest, at, options, err))
        return false;
    rest = at ? at + 1 : rest;
    size_t length = strcspn(rest, "/");
    return read_servers(arena, arena_strndup(arena, rest, length), sentinel, options, err) &&
           read_path(arena, rest + length, sentinel, options, err);
}
