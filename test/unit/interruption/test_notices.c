#include "base/file.h"
#include "base/timestamp.h"
#include "interruption/notice.h"
#include "support/testing.h"

static struct arena arena;
static struct error err;

static struct notices read_text(const char *body)
{
    struct notices notices = {0};
    assert_ok(notices_read(&arena, body, &notices, &err), &err);
    return notices;
}

static struct notices read_example(const char *name)
{
    const char *path = testing_outside_path(arena_printf(&arena, "data/wire/event-%s.json", name));
    SCOPED(buffer_release) struct buffer text = {0};

    assert_ok(file_read(path, &text, &err), &err);
    return read_text(buffer_text(&text));
}

static void assert_one(struct notices notices, enum notice_kind kind, const char *instance_id)
{
    assert_int_equal(notices.count, 1);
    LIST_EACH(notice, notices) {
        assert_int_equal(notice->kind, kind);
        assert_string_equal(notice->instance_id, instance_id);
    }
}

TEST(test_the_example_events_of_aws_are_understood)
{
    assert_one(read_example("spot-interruption"), NOTICE_SPOT_WARNING, "i-0b662ef9931388ba0");
    assert_one(read_example("rebalance"), NOTICE_REBALANCE, "i-0b662ef9931388ba0");
    assert_one(read_example("health-scheduled-change"), NOTICE_SCHEDULED_CHANGE, "i-12345678");
    assert_int_equal(read_example("state-change").count, 0); /* it says "pending" */
}

static struct notices read_ec2(const char *type, const char *more_detail)
{
    return read_text(
        arena_printf(&arena,
                     "{\"version\":\"0\",\"source\":\"aws.ec2\",\"detail-type\":\"%s\","
                     "\"time\":\"2026-01-01T00:00:00Z\","
                     "\"detail\":{\"instance-id\":\"i-1\"%s}}",
                     type, more_detail));
}

TEST(test_a_warning_runs_out_two_minutes_after_it_was_sent)
{
    struct notices notices = read_ec2("EC2 Capacity Reservation Instance Interruption Warning", "");

    assert_one(notices, NOTICE_RESERVATION_WARNING, "i-1");
    LIST_EACH(notice, notices)
        assert_int_equal(notice->deadline_unix_ms, timestamp_or_zero("2026-01-01T00:02:00Z"));
}

TEST(test_only_states_on_the_way_down_are_notices)
{
    const char *type = "EC2 Instance State-change Notification";

    assert_int_equal(read_ec2(type, ",\"state\":\"running\"").count, 0);
    assert_one(read_ec2(type, ",\"state\":\"stopped\""), NOTICE_STOPPING, "i-1");
    assert_one(read_ec2(type, ",\"state\":\"shutting-down\""), NOTICE_TERMINATING, "i-1");
}

TEST(test_a_lifecycle_action_may_come_through_eventbridge_or_straight_from_the_hook)
{
    const char *action = "{\"EC2InstanceId\":\"i-1\",\"AutoScalingGroupName\":\"g\","
                         "\"LifecycleHookName\":\"h\","
                         "\"LifecycleTransition\":\"autoscaling:EC2_INSTANCE_TERMINATING\"}";

    assert_one(read_text(action), NOTICE_LIFECYCLE_HOOK, "i-1");
    assert_one(
        read_text(arena_printf(&arena,
                               "{\"version\":\"0\",\"source\":\"aws.autoscaling\",\"detail\":"
                               "%s,\"detail-type\":\"EC2 Instance-terminate Lifecycle Action\"}",
                               action)),
        NOTICE_LIFECYCLE_HOOK, "i-1");
}

TEST(test_what_is_unknown_asks_nothing_and_what_is_broken_says_why)
{
    struct notices notices = {0};

    assert_int_equal(read_ec2("EBS Volume Notification", "").count, 0);
    assert_int_equal(read_text("[1]").count, 0);
    assert_false(notices_read(&arena, "not json", &notices, &err));
    assert_false(notices_read(&arena,
                              "{\"version\":\"0\",\"source\":\"aws.ec2\","
                              "\"detail-type\":\"EC2 Spot Instance Interruption Warning\"}",
                              &notices, &err));
    assert_contains(err.text, "names no instance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_example_events_of_aws_are_understood),
        cmocka_unit_test(test_a_warning_runs_out_two_minutes_after_it_was_sent),
        cmocka_unit_test(test_only_states_on_the_way_down_are_notices),
        cmocka_unit_test(
            test_a_lifecycle_action_may_come_through_eventbridge_or_straight_from_the_hook),
        cmocka_unit_test(test_what_is_unknown_asks_nothing_and_what_is_broken_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
