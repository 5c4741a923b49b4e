#include <string.h>

#include "cache/url.h"
#include "support/testing.h"

static struct redis_options parsed(struct arena *arena, const char *url)
{
    struct redis_options options = {0};
    struct error err;
    assert_ok(redis_url_parse(arena, url, &options, &err), &err);
    return options;
}

TEST(test_a_bare_host_gets_the_usual_port)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct redis_options options = parsed(&arena, "redis://cache.example");
    assert_string_equal(address_format(&arena, options.servers.items[0]), "cache.example:6379");
    assert_false(options.tls);
    assert_null(options.password);
}

TEST(test_user_password_database_and_tls_are_read)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct redis_options options = parsed(&arena, "rediss://me:p+a/s@s%25@[::1]:7000/3");
    assert_true(options.tls);
    assert_string_equal(options.user, "me");
    assert_string_equal(options.password, "p+a/s@s%");
    assert_string_equal(address_format(&arena, options.servers.items[0]), "[::1]:7000");
    assert_int_equal(options.database, 3);
}

TEST(test_sentinels_come_with_the_name_of_their_master)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct redis_options options = parsed(&arena, "redis+sentinel://:pw@a,b:1/main/2");
    assert_int_equal(options.servers.count, 2);
    assert_int_equal(options.servers.items[0].port, 26379);
    assert_string_equal(options.master_name, "main");
    assert_null(options.user);
    assert_int_equal(options.database, 2);
}

TEST(test_a_bad_url_is_refused_without_showing_its_password)
{
    static const char *const urls[] = {"http://:hunter2@h",        "redis://:hunter2@",
                                       "redis://:hunter2@h:99999", "redis://me:hunter2",
                                       "redis://:hunter2@a,b",     "redis://:hunter2@h/x",
                                       "redis://:hunter2%@h",      "redis+sentinel://:hunter2@h",
                                       "redis://:hunter2@[::1",    ""};
    SCOPED(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_COUNT(urls); i++) {
        struct error err;
        assert_false(redis_url_parse(&arena, urls[i], &(struct redis_options){0}, &err));
        assert_null(strstr(err.text, "hunter2"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_bare_host_gets_the_usual_port),
        cmocka_unit_test(test_user_password_database_and_tls_are_read),
        cmocka_unit_test(test_sentinels_come_with_the_name_of_their_master),
        cmocka_unit_test(test_a_bad_url_is_refused_without_showing_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
