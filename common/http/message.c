#include "http/message.h"

#include <strings.h>

#include "base/bytes.h"

const char *http_header(const struct http_headers *headers, const char *name)
{
    LIST_EACH(header, *headers) {
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    }
    return NULL;
}

static struct http_headers copy_headers(struct arena *arena, const struct http_headers *headers)
{
    struct http_headers copy = {0};
    LIST_EACH(header, *headers) {
        LIST_PUSH(arena, copy,
                  (struct http_header){arena_strdup(arena, header->name),
                                       arena_strdup(arena, header->value)});
    }
    return copy;
}

struct http_request http_request_copy(struct arena *arena, const struct http_request *request)
{
    struct http_request copy = *request;
    copy.aws_service = arena_strdup(arena, request->aws_service);
    copy.label = arena_strdup(arena, request->label);
    copy.method = arena_strdup(arena, request->method ? request->method : "GET");
    copy.target = arena_strdup(arena, request->target ? request->target : "/");
    copy.headers = copy_headers(arena, &request->headers);
    copy.body = bytes_copy(arena, (struct bytes){request->body, request->body_length}).data;
    if (copy.timeout_ms <= 0)
        copy.timeout_ms = HTTP_DEFAULT_TIMEOUT_MS;
    return copy;
}

struct http_reply http_reply_copy(struct arena *arena, const struct http_reply *reply)
{
    struct http_reply copy = *reply;
    copy.headers = copy_headers(arena, &reply->headers);
    copy.body = arena_strndup(arena, reply->body ? reply->body : "", reply->body_length);
    return copy;
}
