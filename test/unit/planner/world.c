#include "world.h"

#include "model/catalog_folder.h"
#include "model/read/loader.h"
#include "support/testing.h"

void world_load(struct world *world, const char *manifests)
{
    struct error err;
    if (world->catalog.types.count == 0)
        assert_ok(catalog_load(&world->arena, NULL, &world->catalog, &err), &err);
    assert_ok(cluster_from_text(&world->arena, manifests, &world->cluster, &err), &err);
    world->inputs.cluster = &world->cluster;
    world->inputs.catalog = &world->catalog;
    supply_build(&world->arena, &world->inputs, &world->supply);
}

void world_release(struct world *world)
{
    arena_release(&world->arena);
}
