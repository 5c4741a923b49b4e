#include <string.h>

#include "base/encoding.h"
#include "support/testing.h"

TEST(test_base64_matches_rfc_4648_both_ways)
{
    static const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE="};
    SCOPED(arena_release) struct arena arena = {0};

    for (size_t i = 0; i < ARRAY_COUNT(encoded); i++) {
        char *bytes = NULL;
        size_t length = 99;
        assert_string_equal(base64_encode(&arena, "foobar", i), encoded[i]);
        assert_true(base64_decode(&arena, encoded[i], &bytes, &length));
        assert_int_equal(length, i);
        assert_string_equal(bytes, arena_strndup(&arena, "foobar", i));
    }
}

TEST(test_base64_may_be_wrapped_or_unpadded_but_not_garbled)
{
    SCOPED(arena_release) struct arena arena = {0};
    char *bytes = NULL;
    size_t length = 0;

    assert_true(base64_decode(&arena, "Zm9v\r\n Yg", &bytes, &length));
    assert_string_equal(bytes, "foob");
    assert_false(base64_decode(&arena, "Zm9*", &bytes, &length));
    assert_false(base64_decode(&arena, "Zm9vY", &bytes, &length));
    assert_false(base64_decode(&arena, "Zg==Zg==", &bytes, &length));
}

TEST(test_sha256_matches_the_published_vector)
{
    SCOPED(arena_release) struct arena arena = {0};
    assert_string_equal(sha256_hex(&arena, "abc", 3),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(test_escaping_leaves_nothing_that_a_url_or_form_would_interpret)
{
    SCOPED(arena_release) struct arena arena = {0};
    SCOPED(buffer_release) struct buffer form = {0};
    const char *text = "a b+c&d=/\xc3\xa9~";

    assert_string_equal(url_escape(&arena, text), "a%20b%2Bc%26d%3D%2F%C3%A9~");
    form_escape(&form, text);
    assert_string_equal(form.data, "a+b%2Bc%26d%3D%2F%C3%A9~");
    assert_string_equal(form_unescape(&arena, form.data, form.length), text);
    assert_null(form_unescape(&arena, "%4", 2));
    assert_null(form_unescape(&arena, "%zz", 3));
    assert_null(form_unescape(&arena, "%00", 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_base64_matches_rfc_4648_both_ways),
        cmocka_unit_test(test_base64_may_be_wrapped_or_unpadded_but_not_garbled),
        cmocka_unit_test(test_sha256_matches_the_published_vector),
        cmocka_unit_test(test_escaping_leaves_nothing_that_a_url_or_form_would_interpret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
