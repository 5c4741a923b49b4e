#include "replies.h"

#include <string.h>

#include "base/file.h"
#include "support/testing.h"

struct arena *lasting_arena(void)
{
    static struct arena arena;
    return &arena;
}

const struct http_reply *reply_of(int status, const char *body)
{
    struct http_reply *reply = ARENA_NEW(lasting_arena(), struct http_reply, 1);
    reply->status = status;
    reply->body = arena_strdup(lasting_arena(), body);
    reply->body_length = strlen(body);
    return reply;
}

const struct http_reply *reply_from_file(int status, const char *name)
{
    const char *path = testing_outside_path(arena_printf(lasting_arena(), "data/wire/%s", name));
    SCOPED(buffer_release) struct buffer text = {0};
    struct error err;

    assert_ok(file_read(path, &text, &err), &err);
    return reply_of(status, buffer_text(&text));
}
