#include "service/inquiry.h"

#include <string.h>

#include "base/text.h"

/* Ends a loop over pages whose tokens never do. */
#define MOST_QUESTIONS 2000

struct question {
    struct inquiry *inquiry;
    uint64_t effect_id;
    struct http_reply reply;
};

static void run(struct inquiry *self, struct turn *turn)
{
    self->turn = turn;
    self->asked_in_run = 0;
    self->routine(self->context, self, turn);
    self->turn = NULL;
    if (inquiry_is_complete(self))
        inquiry_stop(self, turn);
}

void inquiry_start(struct inquiry *self, inquiry_routine *routine, void *context, struct turn *turn)
{
    inquiry_stop(self, turn);
    self->routine = routine;
    self->context = context;
    self->started_unix_ms = turn->now.unix_ms;
    run(self, turn);
}

bool inquiry_is_active(const struct inquiry *self)
{
    return self->routine != NULL;
}

static void take_reply(void *context, const struct event *event, struct turn *turn)
{
    struct question *question = context;
    struct inquiry *self = question->inquiry;

    question->reply = http_reply_copy(&self->arena, event->http);
    if (--self->unanswered == 0)
        run(self, turn);
}

const struct http_reply *inquiry_ask(struct inquiry *self, struct http_request request)
{
    static const struct http_reply too_many = {
        .failure = {ERROR_INVALID, "it takes too many calls"}};

    if (++self->asked_in_run > MOST_QUESTIONS)
        return &too_many;
    const char *key = arena_printf(self->turn->arena, "%s %s %s %s", request.method, request.target,
                                   text_or(request.label, ""), text_or(request.body, ""));
    struct map_entry *entry = map_ensure(&self->questions, key, strlen(key));
    struct question *question = entry->value;
    if (!question) {
        question = ARENA_NEW(&self->arena, struct question, 1);
        entry->value = question;
        question->inquiry = self;
        error_format(&question->reply.failure, ERROR_RETRY, "not answered yet");
        question->effect_id = turn_http(self->turn, &request, THEN(take_reply, question));
        self->unanswered++;
    }
    return &question->reply;
}

bool inquiry_is_complete(const struct inquiry *self)
{
    return self->unanswered == 0;
}

void inquiry_stop(struct inquiry *self, struct turn *turn)
{
    MAP_EACH(entry, &self->questions) {
        const struct question *question = entry->value;
        if (turn)
            turn_cancel(turn, question->effect_id);
    }
    map_release(&self->questions);
    arena_release(&self->arena);
    *self = (struct inquiry){0};
}
