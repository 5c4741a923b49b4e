#include "kube/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "document/yaml.h"

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

struct config_file {
    const char *path;
    struct doc *doc;
};

struct config_files {
    LIST_OF(struct config_file);
};

static bool read_config_file(struct arena *arena, const char *path, struct config_files *files,
                             struct error *err)
{
    SCOPED(buffer_release) struct buffer text = {0};
    struct doc *doc;

    if (!file_read_text(path, &text, err))
        return false;
    if (!yaml_parse(arena, buffer_text(&text), text.length, &doc, err))
        return error_wrap(err, "%s", path);
    LIST_PUSH(arena, *files, (struct config_file){path, doc});
    return true;
}

static void anchor_path(struct arena *arena, struct doc *entry, const char *key, const char *file)
{
    const char *path = doc_text(doc_get(entry, key));
    const char *slash = strrchr(file, '/');

    if (!text_is_empty(path) && path[0] != '/' && slash)
        doc_put_text(arena, entry, key,
                     arena_printf(arena, "%.*s/%s", (int)(slash - file), file, path));
}

static void anchor_paths(struct arena *arena, struct doc *entry, const char *file)
{
    static const char *const keys[] = {"certificate-authority", "client-certificate", "client-key",
                                       "tokenFile"};

    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        anchor_path(arena, entry, keys[i], file);
    /* A bare command is looked up in PATH. */
    if (strchr(text_or(doc_text_at(entry, "exec.command"), ""), '/'))
        anchor_path(arena, doc_get(entry, "exec"), "command", file);
}

/* `what` is "context", "cluster" or "user". The first file that defines the name wins. */
static bool find_entry(struct arena *arena, const struct config_files *files, const char *what,
                       const char *name, const struct doc **found, struct error *err)
{
    LIST_EACH(file, *files) {
        DOC_EACH(item, doc_get(file->doc, arena_printf(arena, "%ss", what))) {
            if (!text_equal(doc_text_at(item, "name"), name))
                continue;
            anchor_paths(arena, doc_get(item, what), file->path);
            *found = doc_get(item, what);
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "there is no %s named \"%s\"", what, name);
}

static bool select_context(struct arena *arena, const struct config_files *files, const char *name,
                           struct kube_config *config, struct error *err)
{
    const struct doc *context;

    LIST_EACH(file, *files)
        name = text_or(name, doc_text_at(file->doc, "current-context"));
    if (text_is_empty(name))
        return error_set(err, ERROR_INVALID, "there is no current-context; pass --context");
    if (!find_entry(arena, files, "context", name, &context, err) ||
        !find_entry(arena, files, "cluster", text_or(doc_text_at(context, "cluster"), ""),
                    &config->cluster, err))
        return false;

    const char *user = doc_text_at(context, "user");
    return text_is_empty(user) || find_entry(arena, files, "user", user, &config->user, err);
}

/* What we cannot honour is refused, so that we never act with more rights or less care than the
 * file asks for. */
static bool check_supported(const struct kube_config *config, struct error *err)
{
    static const char *const unsupported[] = {"auth-provider", "username", "as", "as-groups"};
    const char *server = doc_text_at(config->cluster, "server");

    if (!text_starts_with(server, "https://") && !text_starts_with(server, "http://"))
        return error_set(err, ERROR_INVALID, "the cluster's server must be an https:// URL");
    if (doc_bool_at(config->cluster, "insecure-skip-tls-verify", false))
        return error_set(err, ERROR_INVALID,
                         "insecure-skip-tls-verify is not supported: give certificate-authority");
    for (size_t i = 0; i < ARRAY_COUNT(unsupported); i++)
        if (doc_get(config->user, unsupported[i]))
            return error_set(err, ERROR_INVALID,
                             "the user's \"%s\" is not supported: use a token, a client "
                             "certificate or an exec plugin",
                             unsupported[i]);
    return true;
}

static bool load_files(struct arena *arena, const char *paths, const char *context,
                       struct kube_config *config, struct error *err)
{
    const struct strings names = strings_split(arena, paths, ':');
    struct config_files files = {0};

    LIST_EACH(path, names) {
        const bool may_skip = names.count > 1 && !file_exists(*path);
        if (!may_skip && !read_config_file(arena, *path, &files, err))
            return error_wrap(err, "kubeconfig");
    }
    if (!select_context(arena, &files, context, config, err) || !check_supported(config, err))
        return error_wrap(err, "kubeconfig %s", paths);
    return true;
}

static struct kube_config service_account(struct arena *arena, const char *host, const char *folder)
{
    const char *port = text_or(getenv("KUBERNETES_SERVICE_PORT"), "443");
    struct doc *cluster = doc_new(arena, DOC_OBJECT);
    struct doc *user = doc_new(arena, DOC_OBJECT);

    if (strchr(host, ':'))
        host = arena_printf(arena, "[%s]", host);
    doc_put_text(arena, cluster, "server", arena_printf(arena, "https://%s:%s", host, port));
    doc_put_text(arena, cluster, "certificate-authority", arena_printf(arena, "%s/ca.crt", folder));
    doc_put_text(arena, user, "tokenFile", arena_printf(arena, "%s/token", folder));
    return (struct kube_config){cluster, user};
}

bool kube_config_load(struct arena *arena, const struct kube_settings *settings,
                      struct kube_config *config, struct error *err)
{
    const char *paths = text_or(settings->kubeconfig, getenv("KUBECONFIG"));
    const char *host = text_or(getenv("KUBERNETES_SERVICE_HOST"), "");

    *config = (struct kube_config){0};
    if (text_is_empty(paths) && !text_is_empty(host) && !settings->context) {
        *config = service_account(arena, host, text_or(settings->account_folder, ACCOUNT_FOLDER));
        return true;
    }
    if (text_is_empty(paths)) {
        paths = arena_printf(arena, "%s/.kube/config", text_or(getenv("HOME"), ""));
        if (!file_exists(paths))
            return error_set(err, ERROR_INVALID,
                             "no cluster to connect to: pass --kubeconfig, set KUBECONFIG, or "
                             "create %s",
                             paths);
    }
    return load_files(arena, paths, settings->context, config, err);
}

bool kube_config_pem(struct arena *arena, const struct doc *entry, const char *key,
                     const char **pem, struct error *err)
{
    const char *data = doc_text(doc_get(entry, arena_printf(arena, "%s-data", key)));
    const char *path = doc_text(doc_get(entry, key));
    SCOPED(buffer_release) struct buffer text = {0};

    *pem = NULL;
    if (!text_is_empty(data)) {
        char *decoded;
        size_t length;
        if (!base64_decode(arena, data, &decoded, &length))
            return error_set(err, ERROR_INVALID, "kubeconfig: %s-data is not base64", key);
        *pem = decoded;
    } else if (!text_is_empty(path)) {
        if (!file_read(path, &text, err))
            return error_wrap(err, "%s", key);
        *pem = arena_strdup(arena, buffer_text(&text));
    }
    return true;
}
