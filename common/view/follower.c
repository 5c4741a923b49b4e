#include "view/follower.h"

#include "base/memory.h"

struct view_follower {
    struct view *view;
    struct stream_follower *stream;
    struct continuation changed;
    bool lagging;
};

static void tell_owner(const struct view_follower *self, struct turn *turn)
{
    if (self->changed.resume)
        self->changed.resume(self->changed.context, &(struct event){.kind = EVENT_WAKE}, turn);
}

static void take(struct view_follower *self, const struct cluster_update *update, bool is_snapshot,
                 struct turn *turn)
{
    struct error err;

    if (!(is_snapshot ? view_load : view_apply)(self->view, update, &err)) {
        turn_log(turn, LEVEL_WARN, "the watcher sent what cannot be read: %s", err.text);
        stream_resync(self->stream, turn);
    }
    self->lagging = update->lagging;
    tell_owner(self, turn);
}

static void on_snapshot(void *context, const void *snapshot, struct turn *turn)
{
    take(context, snapshot, true, turn);
}

static void on_update(void *context, const void *update, struct turn *turn)
{
    take(context, update, false, turn);
}

static void on_currency(void *context, bool current, struct turn *turn)
{
    (void)current;
    tell_owner(context, turn);
}

struct view_follower *view_follow(struct turn *turn, struct view *view, const char *cluster,
                                  struct continuation changed)
{
    struct view_follower *self = HEAP_NEW(struct view_follower, 1);

    self->view = view;
    self->changed = changed;
    self->stream = stream_follow(turn, &stream_cluster, cluster,
                                 (struct stream_sink){on_snapshot, on_update, on_currency, self});
    return self;
}

bool view_is_fresh(const struct view_follower *follower, int64_t now_ms)
{
    return follower && view_is_whole(follower->view) && !follower->lagging &&
           stream_is_current(follower->stream, now_ms);
}

struct stream_follower *view_follower_stream(const struct view_follower *follower)
{
    return follower->stream;
}

void view_follower_stop(struct view_follower *follower, struct turn *turn)
{
    if (follower)
        stream_follower_stop(follower->stream, turn);
    free(follower);
}

void view_follower_free(struct view_follower *follower)
{
    if (follower)
        stream_follower_free(follower->stream);
    free(follower);
}
