#include "fuzz/target.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

const struct target *const targets[] = {
    &fuzz_aws,      &fuzz_bus,    &fuzz_catalog, &fuzz_commitments, &fuzz_cron,  &fuzz_json,
    &fuzz_manifest, &fuzz_notice, &fuzz_scalar,  &fuzz_settings,    &fuzz_trace, &fuzz_user_data,
    &fuzz_view,     &fuzz_watch,  &fuzz_xml,     &fuzz_yaml,        NULL};

const struct target *target_named(const char *name)
{
    const struct target *const *target = targets;
    while (*target && !text_equal((*target)->name, name))
        target++;
    return *target;
}

struct seeds seeds_in_folder(struct arena *arena, const char *name)
{
    struct strings paths = {0};
    struct seeds seeds = {0};
    struct error err;
    REQUIRE(file_list(arena, arena_printf(arena, "test/fuzz/seeds/%s", name), &paths, &err));
    LIST_EACH(path, paths) {
        SCOPED(buffer_release) struct buffer text = {0};
        REQUIRE(file_read(*path, &text, &err));
        LIST_PUSH(arena, seeds, bytes_copy(arena, (struct bytes){buffer_text(&text), text.length}));
    }
    return seeds;
}

struct seeds target_seeds(const struct target *target, struct arena *arena)
{
    return target->make_seeds ? target->make_seeds(arena) : seeds_in_folder(arena, target->name);
}

bool target_run(const struct target *target, struct bytes input)
{
    SCOPED(arena_release) struct arena arena = {0};
    char *copy = HEAP_NEW(char, input.length + 1);
    if (input.length)
        memcpy(copy, input.data, input.length);
    bool accepted = target->run((struct bytes){copy, input.length}, &arena);
    free(copy);
    return accepted;
}

bool explained(bool ok, const struct error *err)
{
    REQUIRE(ok || (err->kind != ERROR_NONE && err->text[0]));
    return ok;
}
