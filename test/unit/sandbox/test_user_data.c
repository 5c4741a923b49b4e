#include <string.h>

#include "base/encoding.h"
#include "document/json.h"
#include "sandbox/cloud/user_data.h"
#include "support/testing.h"

static void assert_boots_alike(const char *family, const char *text)
{
    SCOPED(arena_release) struct arena arena = {0};
    struct boot_settings boot = user_data_read(&arena, base64_encode(&arena, text, strlen(text)));
    assert_string_equal(boot.family, family);
    assert_string_equal(labels_get(&boot.labels, "example.com/team"), "data");
    assert_int_equal(doc_int_at(boot.kubelet, "maxPods", 0), 58);
    assert_string_equal(json_text(&arena, boot.taints),
                        "[{\"key\":\"a.io/gpu\",\"value\":\"yes\",\"effect\":\"NoSchedule\"}]");
}

TEST(test_last_node_config_of_a_mime_archive_wins)
{
    assert_boots_alike(
        "AL2023", "Content-Type: multipart/mixed; boundary=\"//\"\n\n--//\n"
                  "Content-Type: application/node.eks.aws\n\n---\n"
                  "spec: {kubelet: {config: {maxPods: 10}, flags: ['--node-labels=x=y']}}\n--//\n"
                  "Content-Type: application/node.eks.aws\r\n\r\n"
                  "spec: {kubelet: {flags: ['--node-labels=\"a=b,example.com/team=data\"'],\n"
                  "  config: {maxPods: 58, registerWithTaints:\n"
                  "    [{key: a.io/gpu, value: 'yes', effect: NoSchedule}]}}}\r\n--//--\r\n");
}

TEST(test_bottlerocket_settings_are_read_from_tables_and_dotted_keys)
{
    assert_boots_alike("Bottlerocket", "settings.kubernetes.max-pods = 58\n"
                                       "[settings.kubernetes.node-labels]\n"
                                       "\"example.com/team\" = \"data\"\n"
                                       "[settings.kubernetes.node-taints]\n"
                                       "'a.io/gpu' = ['yes:NoSchedule']\n");
}

TEST(test_bootstrap_script_gives_its_kubelet_flags)
{
    assert_boots_alike("AL2", "#!/bin/bash\n/etc/eks/bootstrap.sh test --kubelet-extra-args "
                              "'--node-labels=example.com/team=data --max-pods=58 "
                              "--register-with-taints=a.io/gpu=yes:NoSchedule'\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_last_node_config_of_a_mime_archive_wins),
        cmocka_unit_test(test_bottlerocket_settings_are_read_from_tables_and_dotted_keys),
        cmocka_unit_test(test_bootstrap_script_gives_its_kubelet_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
