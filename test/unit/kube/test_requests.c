#include <string.h>

#include "document/json.h"
#include "kube/reply.h"
#include "kube/request.h"
#include "support/testing.h"

static const struct kube_ref pod = {KUBE_POD, "shop", "web-0", "uid-1"};

static struct http_reply reply_of(int status, const char *body)
{
    return (struct http_reply){.status = status, .body = body, .body_length = strlen(body)};
}

TEST(test_names_and_selectors_cannot_escape_their_place_in_the_url)
{
    SCOPED(arena_release) struct arena arena = {0};
    const struct kube_ref odd = {.kind = KUBE_POD, .namespace = "a/b", .name = "c?watch=1"};
    const struct kube_query query = {KUBE_NODE_CLAIM, .label_selector = "a=b&c"};

    assert_string_equal(kube_get(&arena, odd).target,
                        "/api/v1/namespaces/a%2Fb/pods/c%3Fwatch%3D1");
    assert_string_equal(
        kube_list(&arena, query, 5, "x=").target,
        "/apis/karpenter.sh/v1/nodeclaims?labelSelector=a%3Db%26c&limit=5&continue=x%3D");
}

TEST(test_a_long_event_message_is_cut_between_characters)
{
    SCOPED(arena_release) struct arena arena = {0};
    SCOPED(buffer_release) struct buffer message = {0};
    struct doc *event;
    struct error err;

    buffer_append_char(&message, 'x');
    for (int i = 0; i < 600; i++)
        buffer_append_text(&message, "é");

    const struct http_request request = kube_create_event(
        &arena, &(struct kube_event){pod, true, "FailedScheduling", message.data, "test", 0});
    assert_ok(json_parse(&arena, request.body, request.body_length, &event, &err), &err);
    assert_int_equal(strlen(doc_text_at(event, "message")), 1023);
}

TEST(test_each_status_has_its_kind_of_error_and_the_servers_message)
{
    static const struct {
        int status;
        enum error_kind kind;
    } cases[] = {{401, ERROR_DENIED},   {403, ERROR_DENIED},  {404, ERROR_NOT_FOUND},
                 {409, ERROR_CONFLICT}, {422, ERROR_INVALID}, {429, ERROR_RETRY},
                 {500, ERROR_UNKNOWN},  {504, ERROR_UNKNOWN}};
    struct error err;

    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct http_reply reply = reply_of(cases[i].status, "{\"message\":\"because\"}");
        assert_false(kube_check(&reply, &err));
        assert_int_equal(err.kind, cases[i].kind);
        assert_contains(err.text, "because");
    }
}

TEST(test_a_success_that_is_no_list_does_not_pass_for_an_empty_one)
{
    static const char *const bodies[] = {"{}", "<html>Sign in</html>", "[]", "",
                                         "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":3}"};
    SCOPED(arena_release) struct arena arena = {0};
    struct kube_page page;
    struct error err;

    for (size_t i = 0; i < ARRAY_COUNT(bodies); i++) {
        const struct http_reply reply = reply_of(200, bodies[i]);
        assert_false(kube_read_page(&arena, &reply, &page, &err));
        assert_int_equal(err.kind, ERROR_UNKNOWN);
    }
}

TEST(test_watch_events_are_the_same_wherever_the_body_is_split)
{
    static const char body[] =
        "{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"resourceVersion\":\"7\"}}}\n"
        "{\"type\":\"BOOKMARK\",\"object\":{\"metadata\":{\"resourceVersion\":\"8\"}}}\n"
        "{\"type\":\"DELETED\",\"object\":{\"metadata\":{\"resourceVersion\":\"9\"}}}\n";

    for (size_t piece = 1; piece < sizeof body; piece++) {
        SCOPED(arena_release) struct arena arena = {0};
        SCOPED(kube_stream_release) struct kube_stream stream = {0};
        SCOPED(buffer_release) struct buffer seen = {0};
        struct kube_change change;
        struct error err;

        for (size_t at = 0; at < sizeof body - 1; at += piece) {
            kube_stream_feed(&stream, body + at, MIN(piece, sizeof body - 1 - at));
            while (kube_stream_next(&stream, &arena, &change, &err) &&
                   change.type != KUBE_CHANGE_NONE)
                buffer_printf(&seen, "%c%s ", "-PDB"[change.type], change.resource_version);
        }
        assert_string_equal(buffer_text(&seen), "P7 B8 D9 ");
    }
}

TEST(test_an_event_that_never_ends_is_refused)
{
    static const char megabyte[1 << 20];
    SCOPED(arena_release) struct arena arena = {0};
    SCOPED(kube_stream_release) struct kube_stream stream = {0};
    struct kube_change change;
    struct error err;
    int fed = 0;

    while (kube_stream_next(&stream, &arena, &change, &err) && fed++ < 20)
        kube_stream_feed(&stream, megabyte, sizeof megabyte);
    assert_int_equal(fed, 17);
    assert_contains(err.text, "longer than");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names_and_selectors_cannot_escape_their_place_in_the_url),
        cmocka_unit_test(test_a_long_event_message_is_cut_between_characters),
        cmocka_unit_test(test_each_status_has_its_kind_of_error_and_the_servers_message),
        cmocka_unit_test(test_a_success_that_is_no_list_does_not_pass_for_an_empty_one),
        cmocka_unit_test(test_watch_events_are_the_same_wherever_the_body_is_split),
        cmocka_unit_test(test_an_event_that_never_ends_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
