/* Puts a value of every type in every place of some rich objects. Each must be read or refused. */
#include <string.h>

#include "document/json.h"
#include "document/yaml.h"
#include "manifests.h"

static const char objects[] =
    "- {kind: Pod, metadata: {name: p, labels: {a: b}, annotations: {a: b}, ownerReferences:\n"
    "   [{kind: DaemonSet, name: d}]}, status: {conditions: [{type: Ready}], containerStatuses:\n"
    "   [{name: c, resources: {requests: {cpu: 1}}}]}, spec: &spec {nodeName: n,\n"
    "   containers: [{name: c, ports: [{hostPort: 1}], resources: {limits: {memory: 1m}}}],\n"
    "   nodeSelector: {a: b}, tolerations: [{key: a}], volumes: [{name: v, ephemeral:\n"
    "   {volumeClaimTemplate: {}}}], topologySpreadConstraints: [{topologyKey: a, labelSelector:\n"
    "   {matchExpressions: [{key: a, operator: In, values: [b]}]}, matchLabelKeys: [a]}]}}\n"
    "- {kind: StatefulSet, metadata: {generateName: s-}, spec: {replicas: 1, template:\n"
    "   {spec: *spec}, volumeClaimTemplates: [{metadata: {name: v}}]}}\n"
    "- {kind: NodePool, apiVersion: karpenter.sh/v1, metadata: {name: m}, spec: {limits: {cpu: "
    "1},\n"
    "   disruption: {budgets: [{nodes: 1%, reasons: [Empty]}]}, template: {metadata: {labels:\n"
    "   {a: b}}, spec: {requirements: [{key: a, operator: Gt, values: [1]}],\n"
    "   taints: [{key: a, effect: NoSchedule}]}}}}\n"
    "- {kind: EC2NodeClass, metadata: {name: c}, spec: {amiSelectorTerms: [{alias: al2@latest}],\n"
    "   kubelet: {evictionHard: {memory.available: 5%}}, blockDeviceMappings:\n"
    "   [{ebs: {volumeSize: 2G}}]}, status: {subnets: [{id: a, zone: z}]}}\n"
    "- {kind: Node, metadata: {name: n, labels: {a: b}}, status: {allocatable: {cpu: 1}}}\n"
    "- {kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, selector: {}}}\n";

struct outcomes {
    size_t read;
    size_t refused;
};

static void try_reading(const struct doc *object, struct outcomes *outcomes)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct cluster cluster;
    struct error err;

    if (cluster_from_text(&arena, json_text(&arena, object), &cluster, &err)) {
        outcomes->read++;
    } else {
        assert_contains(err.text, "line 1: ");
        outcomes->refused++;
    }
}

static void vary_below(const struct doc *object, const struct doc *parent,
                       const struct doc *substitutes, struct outcomes *outcomes)
{
    DOC_EACH(place, parent) {
        const struct doc original = *place;
        DOC_EACH(substitute, substitutes) {
            *place = *substitute;
            place->key = original.key;
            place->next = original.next;
            try_reading(object, outcomes);
        }
        *place = original;
        vary_below(object, place, substitutes, outcomes);
    }
}

TEST(test_a_value_of_the_wrong_type_is_read_or_refused_with_its_line)
{
    static const char values[] = "[~, '', x, -1, 1e99, [], [~], [[x]], {}, {a: {b: ~}}]";
    SCOPED(arena_release) struct arena arena = {0};
    struct outcomes outcomes = {0};
    struct doc *list = NULL;
    struct doc *substitutes = NULL;
    struct error err;

    assert_ok(yaml_parse(&arena, objects, strlen(objects), &list, &err) &&
                  yaml_parse(&arena, values, strlen(values), &substitutes, &err),
              &err);
    try_reading(list, &outcomes);
    assert_int_equal(outcomes.read, 1);
    DOC_EACH(object, list)
        vary_below(object, object, substitutes, &outcomes);
    assert_true(outcomes.read > 100 && outcomes.refused > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_value_of_the_wrong_type_is_read_or_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
