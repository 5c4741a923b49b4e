#include "aws/gateway/pacer.h"
#include "support/testing.h"

TEST(test_an_action_runs_freely_until_it_is_throttled_and_then_only_that_one_is_spaced)
{
    SCOPED(pacer_release) struct pacer pacer = {0};

    for (int i = 0; i < 100; i++)
        assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 0), 0);
    pacer_observe(&pacer, "CreateFleet", true, 0);
    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 0), 200);
    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 0), 400);
    assert_int_equal(pacer_delay_ms(&pacer, "TerminateInstances", 0), 0);
}

TEST(test_refusals_widen_the_gap_once_for_each_burst_and_quiet_ends_it)
{
    SCOPED(pacer_release) struct pacer pacer = {0};

    for (int i = 0; i < 50; i++)
        pacer_observe(&pacer, "CreateFleet", true, 0);
    pacer_observe(&pacer, "CreateFleet", true, 1000);
    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 1000), 0);
    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 1000), 400);

    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 31000), 0);
    assert_int_equal(pacer_delay_ms(&pacer, "CreateFleet", 31000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_an_action_runs_freely_until_it_is_throttled_and_then_only_that_one_is_spaced),
        cmocka_unit_test(test_refusals_widen_the_gap_once_for_each_burst_and_quiet_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
