/* Each kind of request, and each way of signing in, against a real API server. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "document/yaml.h"
#include "http/client.h"
#include "kube/gateway.h"
#include "kube/reply.h"
#include "kube/request.h"
#include "support/stack.h"
#include "support/testing.h"

static struct stack stack;
static struct arena arena;
static struct error err;

static int start_servers(void **state)
{
    (void)state;
    stack_open(&stack);
    stack_up(&stack, "etcd kube-apiserver");
    stack_kubectl(&stack, "create namespace test");
    stack_kubectl(&stack, "create serviceaccount default --namespace test");
    return 0;
}

static int stop_servers(void **state)
{
    (void)state;
    stack_close(&stack);
    arena_release(&arena);
    return 0;
}

static struct http_reply call_with(const char *kubeconfig, struct http_request request)
{
    struct gateways gateways = {0};
    struct http_reply reply;

    assert_ok(kube_gateway_open(&(struct kube_settings){.kubeconfig = kubeconfig},
                                &gateways.by_peer[HTTP_PEER_KUBERNETES], &err),
              &err);

    struct http_client *client = http_client_new(&gateways);
    http_client_call(client, &request, &arena, &reply);
    http_client_free(client);
    gateways_release(&gateways);
    return reply;
}

static struct http_reply call(struct http_request request)
{
    return call_with(stack_setting(&stack, "KUBECONFIG"), request);
}

static struct doc *succeed(struct http_request request)
{
    const struct http_reply reply = call(request);
    struct doc *object;

    assert_ok(kube_read_object(&arena, &reply, &object, &err), &err);
    return object;
}

static enum error_kind failure_of(struct http_reply reply)
{
    return kube_check(&reply, &err) ? ERROR_NONE : err.kind;
}

static struct doc *yaml(const char *text)
{
    struct doc *doc;

    assert_ok(yaml_parse(&arena, text, strlen(text), &doc, &err), &err);
    return doc;
}

static struct kube_ref create_pod(const char *name, const char *app)
{
    const char *text = arena_printf(&arena,
                                    "{metadata: {name: %s, namespace: test, labels: {app: %s}}, "
                                    "spec: {containers: [{name: c, image: i}]}}",
                                    name, app);
    const struct doc *pod = succeed(kube_create(&arena, KUBE_POD, yaml(text)));

    return (struct kube_ref){KUBE_POD, "test", name, doc_text_at(pod, "metadata.uid")};
}

TEST(test_a_list_comes_in_pages)
{
    const struct kube_query query = {KUBE_POD, .label_selector = "app in (paged)"};
    struct kube_page page = {0};
    size_t pages = 0;
    size_t pods = 0;

    for (int i = 0; i < 5; i++)
        create_pod(arena_printf(&arena, "paged-%d", i), "paged");
    do {
        const struct http_reply reply = call(kube_list(&arena, query, 2, page.continue_token));
        assert_ok(kube_read_page(&arena, &reply, &page, &err), &err);
        pods += doc_count(page.items);
        pages++;
    } while (page.continue_token);
    assert_int_equal(pods, 5);
    assert_int_equal(pages, 3);
}

TEST(test_no_write_reaches_an_object_with_another_uid_or_version)
{
    const struct kube_ref pod = create_pod("guarded", "guarded");
    const struct kube_ref other = {KUBE_POD, "test", "guarded", "another-uid"};
    const struct doc *label = yaml("{metadata: {labels: {a: b}}}");
    const struct doc *phase = yaml("{status: {phase: Running}}");
    struct doc *operations = doc_new(&arena, DOC_ARRAY);

    kube_add_operation(&arena, operations, "add", "/spec/tolerations/-",
                       yaml("{key: k, operator: Exists}"));
    assert_int_equal(failure_of(call(kube_merge_patch(&arena, other, NULL, label))),
                     ERROR_CONFLICT);
    assert_int_equal(failure_of(call(kube_merge_patch_status(&arena, other, NULL, phase))),
                     ERROR_CONFLICT);
    assert_int_equal(failure_of(call(kube_merge_patch(&arena, pod, "1", label))), ERROR_CONFLICT);
    assert_int_equal(failure_of(call(kube_json_patch(&arena, other, operations))), ERROR_INVALID);
    assert_int_equal(failure_of(call(kube_evict(&arena, other))), ERROR_CONFLICT);
    assert_int_equal(failure_of(call(kube_delete(&arena, other, NULL, 0))), ERROR_CONFLICT);
    assert_int_equal(failure_of(call(kube_delete(&arena, pod, "1", 0))), ERROR_CONFLICT);

    assert_string_equal(
        doc_text_at(succeed(kube_merge_patch(&arena, pod, NULL, label)), "metadata.labels.a"), "b");
    assert_int_equal(
        doc_count(doc_at(succeed(kube_json_patch(&arena, pod, operations)), "spec.tolerations")),
        3);
    succeed(kube_delete(&arena, pod, NULL, KUBE_DEFAULT_GRACE));
    assert_int_equal(failure_of(call(kube_get(&arena, pod))), ERROR_NOT_FOUND);
}

TEST(test_an_eviction_that_a_budget_forbids_is_to_be_tried_again)
{
    const struct kube_ref pod = create_pod("budgeted", "budgeted");
    const struct kube_ref budget = {KUBE_DISRUPTION_BUDGET, "test", "budget", NULL};

    succeed(kube_merge_patch_status(&arena, pod, NULL, yaml("{status: {phase: Running}}")));
    stack_kubectl(&stack,
                  "create pdb budget --namespace test --selector app=budgeted --min-available 1");
    succeed(
        kube_merge_patch_status(&arena, budget, NULL, yaml("{status: {observedGeneration: 1}}")));
    assert_int_equal(failure_of(call(kube_evict(&arena, pod))), ERROR_RETRY);

    succeed(kube_delete(&arena, budget, NULL, KUBE_DEFAULT_GRACE));
    succeed(kube_evict(&arena, pod));
}

TEST(test_events_are_accepted_about_objects_with_and_without_a_namespace)
{
    const struct kube_ref subjects[] = {{KUBE_POD, "test", "web-0", "uid"},
                                        {KUBE_NODE_CLAIM, NULL, "default-x", NULL}};

    for (size_t i = 0; i < ARRAY_COUNT(subjects); i++) {
        const struct kube_event event = {subjects[i],     true,      "Tested",
                                         "a \"message\"", "stowage", 1000};
        assert_string_equal(doc_text_at(succeed(kube_create_event(&arena, &event)), "message"),
                            event.message);
    }
}

static enum error_kind sign_in(const char *cluster, const char *user)
{
    const char *path = arena_printf(&arena, "%s/other-kubeconfig", stack.folder);
    const char *text = arena_printf(
        &arena,
        "{current-context: c, contexts: [{name: c, context: {cluster: k, user: u}}],"
        " clusters: [{name: k, cluster: {server: '%s', %s}}], users: [{name: u, user: %s}]}",
        stack_setting(&stack, "KUBE_URL"), cluster, user);

    assert_ok(file_write(path, text, strlen(text), 0600, &err), &err);
    return failure_of(
        call_with(path, kube_list(&arena, (struct kube_query){.kind = KUBE_NODE}, 1, NULL)));
}

#define TRUSTING "certificate-authority: tls.crt"

TEST(test_a_client_certificate_signs_in)
{
    const char *command = arena_printf(
        &arena,
        "cd '%s' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "
        "client.key"
        " -out client.crt -subj /O=system:masters/CN=tester -CA tls.crt -CAkey tls.key 2>/dev/null",
        stack.folder);

    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): our own text and folder */
    assert_int_equal(sign_in(TRUSTING, "{client-certificate: client.crt, client-key: client.key}"),
                     ERROR_NONE);
}

TEST(test_a_plugins_token_signs_in_and_a_wrong_token_does_not)
{
    SCOPED(buffer_release) struct buffer tokens = {0};

    assert_ok(file_read(arena_printf(&arena, "%s/tokens.csv", stack.folder), &tokens, &err), &err);
    const char *plugin = arena_printf(
        &arena, "{exec: {command: echo, args: ['{\"status\": {\"token\": \"%.*s\"}}']}}",
        (int)strcspn(buffer_text(&tokens), ","), buffer_text(&tokens));

    assert_int_equal(sign_in(TRUSTING, plugin), ERROR_NONE);
    assert_int_equal(sign_in(TRUSTING, "{token: wrong}"), ERROR_DENIED);
}

TEST(test_a_server_that_no_known_authority_vouches_for_gets_no_request)
{
    assert_int_equal(sign_in("", "{token: any}"), ERROR_RETRY);
    assert_contains(err.text, "certificate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_list_comes_in_pages),
        cmocka_unit_test(test_no_write_reaches_an_object_with_another_uid_or_version),
        cmocka_unit_test(test_an_eviction_that_a_budget_forbids_is_to_be_tried_again),
        cmocka_unit_test(test_events_are_accepted_about_objects_with_and_without_a_namespace),
        cmocka_unit_test(test_a_client_certificate_signs_in),
        cmocka_unit_test(test_a_plugins_token_signs_in_and_a_wrong_token_does_not),
        cmocka_unit_test(test_a_server_that_no_known_authority_vouches_for_gets_no_request),
    };

    return cmocka_run_group_tests(tests, start_servers, stop_servers);
}
