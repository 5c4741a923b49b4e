/* Clusters that Karpenter has finished with: what is left in them is found, once. */
#include "base/file.h"
#include "model/catalog_folder.h"
#include "model/names.h"
#include "planning.h"
#include "support/testing.h"

static const struct node *launch(struct arena *arena, const struct plan_node *planned)
{
    const struct machine *machine = planned->option->machine;
    struct node node = {
        .name = planned->name,
        .labels = labels_flatten(arena, &planned->option->labels),
        .taints = machine->taints,
        .capacity = machine->capacity,
        .allocatable = machine->allocatable,
        .attachment_limits = machine->attachment_limits,
    };

    labels_set(arena, &node.labels, LABEL_HOSTNAME, node.name);
    return arena_copy(arena, &node, sizeof node);
}

/* Nodes and pods come out in another order than the planner had them, and without DaemonSet pods.
 */
static void carry_out(struct world *world)
{
    struct arena *arena = &world->arena;
    struct cluster *cluster = &world->cluster;

    cluster->nodes.count = cluster->pods.count = 0;
    for (size_t i = world->plan.nodes.count; i-- > 0;) {
        const struct plan_node *node = &world->plan.nodes.items[i];
        LIST_PUSH(arena, cluster->nodes, node->existing ? node->existing : launch(arena, node));
        LIST_EACH(pod, node->pods) {
            struct pod *bound = arena_copy(arena, *pod, sizeof **pod);
            bound->node_name = node->name;
            LIST_PUSH(arena, cluster->pods, bound);
        }
    }
    supply_build(arena, &world->inputs, &world->supply);
}

static void test_planning_again_changes_nothing(void **state)
{
    SCOPED(world_release) struct world world = {0};
    SCOPED(buffer_release) struct buffer text = {0};
    struct plan_settings settings = {
        .work_limit = 10000000, .consolidate = true, .skip_bound = true};
    struct error err;

    testing_outside_path("scenarios");
    assert_ok(catalog_load(&world.arena, testing_outside_path("data/catalog/us-east-1"),
                           &world.catalog, &err),
              &err);
    assert_ok(file_read_text(testing_outside_path(*state), &text, &err), &err);
    planning_run(&world, buffer_text(&text), settings);
    assert_true(world.plan.settled);
    int64_t price = world.plan.price_microusd_per_hour;

    carry_out(&world);
    settings.seed = 99;
    planning_run(&world, NULL, settings);
    assert_int_equal(world.plan.replacements.count, 0);
    assert_int_equal(world.plan.price_microusd_per_hour, price);
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
        name, test_planning_again_changes_nothing, NULL, NULL, "scenarios/" name ".json.gz"        \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO("case-family-imbalance"), SCENARIO("settled-ha-2k"),
        SCENARIO("settled-multi-arch-1k"), SCENARIO("settled-multi-pool-1500"),
        SCENARIO("settled-services-1k"),   SCENARIO("settled-spot-ci"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
