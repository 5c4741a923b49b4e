#include "bus/frames.h"
#include "proto/bus.h"
#include "support/testing.h"

static const struct bus_message sample = {"cluster.view", "prod",  "watcher-1", 7, 9,
                                          1000,           {"x", 1}};

static bool is_prefix(struct bytes prefix, struct bytes subject)
{
    return prefix.length <= subject.length && memcmp(prefix.data, subject.data, prefix.length) == 0;
}

TEST(test_a_message_survives_framing)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct bytes frames[FRAME_COUNT];
    struct bus_message got;
    struct error err;
    frames_pack(&sample, &arena, frames);
    assert_ok(frames_unpack(frames, &arena, &got, &err), &err);
    assert_string_equal(got.topic, "cluster.view");
    assert_string_equal(got.scope, "prod");
    assert_string_equal(got.publisher, "watcher-1");
    assert_int_equal(got.epoch, 7);
    assert_int_equal(got.sequence, 9);
    assert_int_equal(got.payload.length, 1);
}

TEST(test_a_subscription_does_not_match_a_longer_name)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct bytes subject = frames_subject(&arena, "cluster.view", "prod");
    assert_true(is_prefix(frames_subject(&arena, "cluster.view", NULL), subject));
    assert_false(is_prefix(frames_subject(&arena, "cluster.view", "pro"), subject));
    assert_false(is_prefix(frames_subject(&arena, "cluster", NULL), subject));
}

TEST(test_an_envelope_cannot_name_another_scope_than_its_subject)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct bytes frames[FRAME_COUNT];
    struct bus_message got;
    struct error err;
    frames_pack(&sample, &arena, frames);
    frames[FRAME_SUBJECT] = frames_subject(&arena, "cluster.view", "test");
    assert_false(frames_unpack(frames, &arena, &got, &err));
    assert_contains(err.text, "different scopes");
}

TEST(test_another_bus_version_is_refused_by_number)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct bytes frames[FRAME_COUNT];
    struct bus_message got;
    struct error err;
    frames_pack(&sample, &arena, frames);
    frames[FRAME_ENVELOPE] = proto_pack(&envelope_type, &(struct envelope){.version = 2}, &arena);
    assert_false(frames_unpack(frames, &arena, &got, &err));
    assert_contains(err.text, "bus version 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_message_survives_framing),
        cmocka_unit_test(test_a_subscription_does_not_match_a_longer_name),
        cmocka_unit_test(test_an_envelope_cannot_name_another_scope_than_its_subject),
        cmocka_unit_test(test_another_bus_version_is_refused_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
