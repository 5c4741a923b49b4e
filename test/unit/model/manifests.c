#include "manifests.h"

#include <string.h>

#include "base/text.h"

static struct loader load(struct arena *arena, const char *yaml)
{
    struct loader loader = {.arena = arena};
    struct error err;

    assert_ok(loader_add_text(&loader, "input", yaml, strlen(yaml), &err), &err);
    loader_release(&loader);
    return loader;
}

struct cluster manifests_read(struct arena *arena, const char *yaml)
{
    return manifests_read_live(arena, yaml, 0);
}

struct cluster manifests_read_live(struct arena *arena, const char *yaml, int64_t now_unix_ms)
{
    struct loader loader = load(arena, yaml);
    struct assembly assembly = {.live = now_unix_ms > 0, .now_unix_ms = now_unix_ms};
    struct cluster cluster;

    loader_assemble(&loader, &assembly, &cluster);
    return cluster;
}

const char *manifests_error(struct arena *arena, const char *yaml)
{
    struct cluster cluster;
    struct error err;

    assert_false(cluster_from_text(arena, yaml, &cluster, &err));
    assert_int_equal(err.kind, ERROR_INVALID);
    return arena_strdup(arena, err.text);
}

const char *manifests_warnings(struct arena *arena, const char *yaml)
{
    struct loader loader = load(arena, yaml);
    return strings_join(arena, &loader.warnings, "\n");
}

const struct pod *manifests_pod(const struct cluster *cluster, const char *name)
{
    LIST_EACH(pod, cluster->pods) {
        if (text_equal((*pod)->name, name))
            return *pod;
    }
    fail_msg("there is no pod %s", name);
    abort();
}

const char *manifests_pod_names(struct arena *arena, const struct cluster *cluster)
{
    struct strings names = {0};

    LIST_EACH(pod, cluster->pods)
        LIST_PUSH(arena, names, (*pod)->name);
    return strings_join(arena, &names, " ");
}
