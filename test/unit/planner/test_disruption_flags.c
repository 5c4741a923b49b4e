#include "planner/disruption_flags.h"
#include "support/testing.h"

static bool parse(struct disruption_flags *given, char *argument, struct error *err)
{
    SCOPED(arena_release) struct arena arena = {0};
    const struct flag table[] = {DISRUPTION_FLAGS(given)};
    struct flags flags = {.arena = &arena};
    struct plan_settings settings = {0};

    FLAGS_ADD(&flags, table);
    return flags_parse(&flags, argument ? 2 : 1, (char *[]){"test", argument, NULL}, err) ==
               FLAGS_RUN &&
           disruption_flags_apply(given, &settings, err) && settings.disruption == &given->price;
}

TEST(test_the_flags_defaults_are_the_planners)
{
    struct disruption_flags given = {0};
    struct error err;

    assert_ok(parse(&given, NULL, &err), &err);
    assert_memory_equal(&given.price, &default_disruption_price, sizeof given.price);
}

TEST(test_a_horizon_in_which_nothing_can_be_repaid_is_refused)
{
    struct disruption_flags given = {0};
    struct error err;

    assert_false(parse(&given, "--payback-horizon=0", &err));
    assert_contains(err.text, "--payback-horizon");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_flags_defaults_are_the_planners),
        cmocka_unit_test(test_a_horizon_in_which_nothing_can_be_repaid_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
