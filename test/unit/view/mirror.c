#include "mirror.h"

struct mirror mirror_open(void)
{
    struct mirror mirror = {.source = view_source_new(), .view = view_new()};

    mirror_reload(&mirror);
    return mirror;
}

void mirror_close(struct mirror *mirror)
{
    view_free(mirror->view);
    view_source_free(mirror->source);
    arena_release(&mirror->arena);
}

size_t mirror_update(struct mirror *mirror)
{
    SCOPED(arena_release) struct arena scratch = {0};
    const struct cluster_update update = view_source_take_update(mirror->source, &scratch);
    struct error err;

    assert_ok(view_apply(mirror->view, &update, &err), &err);
    return view_changes(mirror->view)->count;
}

size_t mirror_reload(struct mirror *mirror)
{
    SCOPED(arena_release) struct arena scratch = {0};
    const struct cluster_update snapshot = view_source_snapshot(mirror->source, &scratch);
    struct error err;

    assert_ok(view_load(mirror->view, &snapshot, &err), &err);
    view_source_forget_changes(mirror->source);
    return view_changes(mirror->view)->count;
}
