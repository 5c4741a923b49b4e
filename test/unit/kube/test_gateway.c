#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "kube/gateway.h"
#include "support/testing.h"

#define NOW_UNIX_MS INT64_C(1767225600000) /* the start of 2026 */
#define CONTEXT "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
#define CLUSTER "clusters: [{name: k, cluster: {server: 'https://127.0.0.1:1/'}}]\n"

static struct arena arena;
static char *folder;

static int make_folder(void **state)
{
    (void)state;
    folder = mkdtemp(arena_strdup(&arena, "/tmp/stowage-kubeconfig-XXXXXX"));
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
    return folder ? setenv("HOME", folder, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    const int outcome = nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);

    (void)state;
    arena_release(&arena);
    return outcome;
}

static const char *save(const char *name, const char *text)
{
    const char *path = arena_printf(&arena, "%s/%s", folder, name);
    struct error err;

    assert_ok(file_write(path, text, strlen(text), 0700, &err), &err);
    return path;
}

struct outcome {
    struct http_route route;
    const char *authorization;
    int64_t renew_unix_ms;
    struct error err; /* its kind is ERROR_NONE if all went well */
};

static struct outcome sign_in(struct kube_settings settings)
{
    const struct http_request request = {.target = "/version"};
    struct credentials credentials = {0};
    struct outcome outcome = {0};
    struct gateway gateway;
    struct error err;

    if (!kube_gateway_open(&settings, &gateway, &outcome.err))
        return outcome;
    if (gateway.authenticate(gateway.context, NOW_UNIX_MS, &credentials, &err) &&
        gateway.route(gateway.context, credentials.secret, &request, &arena, &outcome.route,
                      &err)) {
        outcome.authorization =
            outcome.route.headers.count ? outcome.route.headers.items[0].value : "";
        outcome.route.ca_pem = arena_strdup(&arena, outcome.route.ca_pem);
        outcome.renew_unix_ms = credentials.renew_unix_ms;
    } else {
        outcome.err = err;
    }
    arena_release(&credentials.arena);
    gateway.destroy(gateway.context);
    return outcome;
}

static struct outcome sign_in_as(const char *user)
{
    const char *text = arena_printf(&arena, CONTEXT CLUSTER "users: [{name: u, user: %s}]", user);

    return sign_in((struct kube_settings){.kubeconfig = save("config", text)});
}

TEST(test_a_token_file_is_found_beside_the_kubeconfig_and_read_again_within_a_minute)
{
    save("token", "s3cret\n");
    const struct outcome outcome = sign_in_as("{tokenFile: token}");

    assert_string_equal(outcome.route.url, "https://127.0.0.1:1/version");
    assert_string_equal(outcome.authorization, "Bearer s3cret");
    assert_int_equal(outcome.renew_unix_ms, NOW_UNIX_MS + MINUTE_MS);
}

TEST(test_a_pod_uses_its_service_account)
{
    save("token", "of-the-pod");
    save("ca.crt", "AUTHORITY");
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
    const struct outcome outcome = sign_in((struct kube_settings){.account_folder = folder});
    unsetenv("KUBERNETES_SERVICE_HOST");

    assert_string_equal(outcome.route.url, "https://[::1]:6443/version");
    assert_string_equal(outcome.route.ca_pem, "AUTHORITY");
    assert_string_equal(outcome.authorization, "Bearer of-the-pod");
}

TEST(test_in_a_list_of_kubeconfigs_the_first_to_define_a_name_wins)
{
    const char *first = save("first", CONTEXT "users: [{name: u, user: {token: one}}]");
    const char *second = save("second", CLUSTER "users: [{name: u, user: {token: two}}]");
    const char *paths = arena_printf(&arena, "%s:%s/absent:%s", first, folder, second);

    assert_string_equal(sign_in((struct kube_settings){.kubeconfig = paths}).authorization,
                        "Bearer one");
}

TEST(test_a_plugin_gets_its_arguments_as_they_are_and_is_run_again_before_expiry)
{
    save("plugin",
         "#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *ExecCredential*) ;; *) exit 1;; esac\n"
         "printf "
         "'{\"status\":{\"token\":\"%s%s\",\"expirationTimestamp\":\"2026-01-01T00:10:00Z\"}}' "
         "\"$1\" \"$TAIL\"");
    const struct outcome outcome = sign_in_as(
        "{exec: {command: ./plugin, args: ['$HOME;'], env: [{name: TAIL, value: end}]}}");

    assert_string_equal(outcome.authorization, "Bearer $HOME;end");
    assert_int_equal(outcome.renew_unix_ms, NOW_UNIX_MS + 8 * MINUTE_MS);
}

TEST(test_what_cannot_be_used_is_named_and_no_secret_is_quoted)
{
    static const char *const cases[][2] = {
        {"{exec: {command: ./absent}}", "absent: No such file"},
        {"{exec: {command: 'false'}}", "exited with status 1"},
        {"{exec: {command: echo, args: [s3cret]}}", "printed no ExecCredential"},
        {"{auth-provider: {name: oidc}}", "\"auth-provider\" is not supported"},
        {"{token: s3cret, as: someone}", "\"as\" is not supported"},
        {"{token: \"s3cret\\r\\nX-Other: 1\"}", "white space"},
        {"{client-key-data: 's3cret!'}", "client-key-data is not base64"},
        {"{client-key-data: czNjcmV0}", "must come together"},
    };

    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct outcome outcome = sign_in_as(cases[i][0]);
        assert_contains(outcome.err.text, cases[i][1]);
        assert_null(strstr(outcome.err.text, "s3cret"));
    }
}

TEST(test_a_missing_or_unverified_cluster_is_refused)
{
    const char *careless = save(
        "careless", CONTEXT "users: [{name: u}]\nclusters: [{name: k, cluster: "
                            "{server: 'https://127.0.0.1:1', insecure-skip-tls-verify: true}}]");

    assert_contains(sign_in((struct kube_settings){0}).err.text, "pass --kubeconfig");
    assert_contains(sign_in((struct kube_settings){.kubeconfig = careless}).err.text,
                    "insecure-skip-tls-verify");
    assert_contains(
        sign_in((struct kube_settings){.kubeconfig = careless, .context = "x"}).err.text,
        "no context named \"x\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_a_token_file_is_found_beside_the_kubeconfig_and_read_again_within_a_minute),
        cmocka_unit_test(test_a_pod_uses_its_service_account),
        cmocka_unit_test(test_in_a_list_of_kubeconfigs_the_first_to_define_a_name_wins),
        cmocka_unit_test(
            test_a_plugin_gets_its_arguments_as_they_are_and_is_run_again_before_expiry),
        cmocka_unit_test(test_what_cannot_be_used_is_named_and_no_secret_is_quoted),
        cmocka_unit_test(test_a_missing_or_unverified_cluster_is_refused),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
