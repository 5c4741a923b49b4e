#include "solver/sharing.h"
#include "world.h"

static struct strings numbered(struct arena *arena, const char *prefix, size_t count)
{
    struct strings names = {0};

    for (size_t i = 0; i < count; i++)
        LIST_PUSH(arena, names, arena_printf(arena, "%s%zu", prefix, i));
    return names;
}

static int clusters_of(const struct process *solver)
{
    return (int)process_metric(solver, "stowage_solver_clusters", NULL);
}

TEST(test_shares_differ_by_at_most_one)
{
    SCOPED(arena_release) struct arena arena = {0};

    for (size_t member_count = 1; member_count <= 7; member_count++) {
        const struct strings keys = numbered(&arena, "cluster", 50);
        const struct strings members = numbered(&arena, "solver", member_count);
        const size_t *owners = sharing_assign(&arena, &keys, &members);
        size_t loads[7] = {0};

        for (size_t i = 0; i < keys.count; i++)
            loads[owners[i]]++;
        for (size_t i = 0; i < member_count; i++)
            assert_in_range(loads[i], 50 / member_count, 50 / member_count + 1);
    }
}

TEST(test_solvers_share_the_clusters_and_take_them_back_from_one_that_dies)
{
    SCOPED(world_close) struct world world = {0};

    world_open(&world, 6);
    assert_int_equal(clusters_of(world.solver), 6);
    struct process *second = world_add_solver(&world);
    world_run(&world, 5000);
    assert_int_equal(clusters_of(world.solver), 3);
    assert_int_equal(clusters_of(second), 3);

    for (size_t i = 0; i < 6; i++)
        manifest_put_pod(world.clusters[i].source, "web", 0, "1", NULL);
    world_run(&world, 1000);
    assert_int_equal(process_metric(world.solver, "stowage_solver_proposals_total", NULL), 3);
    assert_int_equal(process_metric(second, "stowage_solver_proposals_total", NULL), 3);

    process_kill(world.solver);
    world_run(&world, 10000);
    assert_int_equal(clusters_of(second), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shares_differ_by_at_most_one),
        cmocka_unit_test(test_solvers_share_the_clusters_and_take_them_back_from_one_that_dies),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
