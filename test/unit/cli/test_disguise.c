#include <string.h>

#include "cli/disguise.h"
#include "document/json.h"
#include "document/yaml.h"
#include "support/testing.h"

static void assert_disguised_as(const char *yaml, const char *expected_yaml)
{
    SCOPED(arena_release) struct arena arena = {0};
    SCOPED(disguise_release) struct disguise disguise = {0};
    struct doc *object = NULL;
    struct doc *expected = NULL;
    struct error err;

    assert_ok(yaml_parse(&arena, yaml, strlen(yaml), &object, &err) &&
                  yaml_parse(&arena, expected_yaml, strlen(expected_yaml), &expected, &err),
              &err);
    disguise_object(&disguise, &arena, object);
    assert_string_equal(json_text(&arena, object), json_text(&arena, expected));
}

TEST(test_a_word_gets_the_same_token_in_names_labels_and_selectors)
{
    assert_disguised_as("{name: pay-db, labels: {team: pay}, e: [{key: team, values: [pay]}]}",
                        "{name: x1-x2, labels: {x3: x1}, e: [{key: x3, values: [x1]}]}");
}

TEST(test_what_planning_knows_by_name_stays)
{
    const char *public =
        "{kind: Node, namespace: kube-system, labels: {kubernetes.io/arch: arm64}, "
        "requests: {cpu: 250m, nvidia.com/gpu: '1'}, e: [{key: "
        "topology.ebs.csi.aws.com/zone, operator: In, values: [us-east-1a]}]}";

    assert_disguised_as(public, public);
}

TEST(test_names_under_public_keys_and_private_resources_are_hidden)
{
    assert_disguised_as("{labels: {karpenter.sh/nodepool: pay, kubernetes.io/hostname: ip-10, "
                        "type: pay}, limits: {pay.com/card: 1}, ownerID: '123456789012'}",
                        "{labels: {karpenter.sh/nodepool: x1, kubernetes.io/hostname: x2-x3, "
                        "x4: x1}, limits: {x1.x5/x6: 1}, ownerID: x7}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_word_gets_the_same_token_in_names_labels_and_selectors),
        cmocka_unit_test(test_what_planning_knows_by_name_stays),
        cmocka_unit_test(test_names_under_public_keys_and_private_resources_are_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
