/* AL2: the user's parts, and then a script that calls the image's bootstrap.sh. */
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "launcher/node_class/user_data/mime.h"
#include "launcher/node_class/user_data/user_data.h"

static const struct label kubelet_flags[] = {
    {"clusterDNS", "cluster-dns"},
    {"cpuCFSQuota", "cpu-cfs-quota"},
    {"evictionHard", "eviction-hard"},
    {"evictionMaxPodGracePeriod", "eviction-max-pod-grace-period"},
    {"evictionSoft", "eviction-soft"},
    {"evictionSoftGracePeriod", "eviction-soft-grace-period"},
    {"imageGCHighThresholdPercent", "image-gc-high-threshold"},
    {"imageGCLowThresholdPercent", "image-gc-low-threshold"},
    {"kubeReserved", "kube-reserved"},
    {"maxPods", "max-pods"},
    {"podsPerCore", "pods-per-core"},
    {"systemReserved", "system-reserved"},
};

/* One word, whatever it holds. */
static void put_word(struct buffer *script, const char *word)
{
    buffer_append_text(script, " '");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_text(script, "'\\''");
        else
            buffer_append_char(script, *word);
    }
    buffer_append_char(script, '\'');
}

static const char *flag_value(struct arena *arena, const struct doc *setting)
{
    bool thresholds =
        text_equal(setting->key, "evictionHard") || text_equal(setting->key, "evictionSoft");
    struct strings items = {0};

    DOC_EACH(item, setting) {
        const char *value = text_or(doc_text(item), "");
        LIST_PUSH(arena, items,
                  item->key
                      ? arena_printf(arena, "%s%c%s", item->key, thresholds ? '<' : '=', value)
                      : value);
    }
    return text_or(doc_text(setting), strings_join(arena, &items, ","));
}

static const char *taints_flag(struct arena *arena, const struct taints *taints)
{
    struct strings items = {0};
    LIST_EACH(taint, *taints)
        LIST_PUSH(arena, items, taint_describe(arena, taint));
    return arena_printf(arena, "--register-with-taints=%s", strings_join(arena, &items, ","));
}

/* bootstrap.sh copies them into a systemd unit, which splits them at spaces. */
MUST_USE static bool list_flags(struct arena *arena, const struct boot *boot, struct strings *flags,
                                struct error *err)
{
    LIST_PUSH(arena, *flags,
              arena_printf(arena, "--node-labels=%s", boot_node_labels(arena, boot)));
    LIST_PUSH(arena, *flags, taints_flag(arena, &boot->taints));
    DOC_EACH(member, boot_kubelet_config(arena, boot)) {
        const struct label *flag =
            boot_find_setting(kubelet_flags, ARRAY_COUNT(kubelet_flags), boot, member, err);
        const char *value = flag_value(arena, member);
        if (!flag)
            return false;
        if (strpbrk(value, " \t\r\n'\"\\"))
            return error_set(err, ERROR_INVALID, "spec.kubelet.%s may hold no spaces or quotes",
                             member->key);
        if (*value)
            LIST_PUSH(arena, *flags, arena_printf(arena, "--%s=%s", flag->value, value));
    }
    return true;
}

bool user_data_al2(struct arena *arena, const struct boot *boot, const char **text,
                   struct error *err)
{
    SCOPED(buffer_release) struct buffer script = {0};
    struct strings parts = {0};
    struct strings flags = {0};

    if (!mime_add_user_parts(arena, boot->user_data, &parts, err) ||
        !list_flags(arena, boot, &flags, err))
        return false;
    buffer_append_text(&script, "#!/bin/bash -e\n/etc/eks/bootstrap.sh");
    put_word(&script, boot->cluster_name);
    buffer_append_text(&script, " --apiserver-endpoint");
    put_word(&script, boot->cluster.endpoint);
    buffer_append_text(&script, " --b64-cluster-ca");
    put_word(&script, boot->cluster.ca_bundle);
    if (strchr(text_or(boot->cluster.service_cidr, ""), ':')) {
        buffer_append_text(&script, " --ip-family ipv6 --service-ipv6-cidr");
        put_word(&script, boot->cluster.service_cidr);
    }
    if (boot->node_class->raid0)
        buffer_append_text(&script, " --local-disks raid0");
    buffer_append_text(&script, " --use-max-pods false --kubelet-extra-args");
    put_word(&script, strings_join(arena, &flags, " "));
    buffer_append_char(&script, '\n');

    LIST_PUSH(arena, parts, mime_part(arena, MIME_SHELL_SCRIPT, script.data));
    *text = mime_join(arena, &parts);
    return true;
}
