#include <string.h>

#include "bus/keys.h"
#include "support/testing.h"

static struct key_pair generated(void)
{
    struct key_pair pair;
    struct error err;
    assert_ok(key_pair_generate(&pair, &err), &err);
    return pair;
}

TEST(test_a_key_file_gives_back_both_halves)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct key_pair made = generated();
    struct key_pair read;
    struct error err;
    assert_ok(
        key_pair_parse(arena_printf(&arena, "# mine\r\n\r\n%s\r\n", made.secret_key), &read, &err),
        &err);
    assert_string_equal(read.public_key, made.public_key);
    assert_false(key_pair_parse(made.secret_key + 1, &read, &err));
    assert_false(key_pair_parse("", &read, &err));
}

TEST(test_a_key_may_publish_only_what_it_was_granted)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct key_pair pair = generated();
    struct allowed_keys keys;
    struct error err;
    const char *text = arena_printf(&arena, "%s a prod,team-*,eu/offering.*\n", pair.public_key);
    assert_ok(allowed_keys_parse(&arena, text, &keys, &err), &err);
    const struct allowed_key *key = allowed_keys_find(&keys, pair.public_key);

    assert_true(allowed_key_may_publish(key, "prod", "cluster.view"));
    assert_true(allowed_key_may_publish(key, "team-b", "cluster.view"));
    assert_true(allowed_key_may_publish(key, "eu", "offering.unavailable"));
    assert_false(allowed_key_may_publish(key, "prod2", "cluster.view"));
    assert_false(allowed_key_may_publish(key, "eu", "catalog.offerings"));
    assert_false(allowed_key_may_publish(key, "eu/offering.x", "catalog.offerings"));
    assert_null(allowed_keys_find(&keys, generated().public_key));
}

TEST(test_a_bad_or_repeated_line_is_named)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct key_pair pair = generated();
    struct allowed_keys keys;
    struct error err;
    assert_false(allowed_keys_parse(&arena, "# keys\n\nshort a *\n", &keys, &err));
    assert_contains(err.text, "line 3");
    const char *twice = arena_printf(&arena, "%s a x\n%s b *", pair.public_key, pair.public_key);
    assert_false(allowed_keys_parse(&arena, twice, &keys, &err));
    assert_contains(err.text, "line 2: this key is listed already");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_key_file_gives_back_both_halves),
        cmocka_unit_test(test_a_key_may_publish_only_what_it_was_granted),
        cmocka_unit_test(test_a_bad_or_repeated_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
