/* config.h - where the API server is and how to sign in, from a kubeconfig or a pod's account.
 *
 * The first of these is used: the path given, $KUBECONFIG (a list, merged as kubectl does), the
 * pod's service account, ~/.kube/config. Errors are ERROR_INVALID and never quote a secret.
 */
#pragma once

#include "base/error.h"
#include "document/document.h"

struct kube_settings {
    const char *kubeconfig;     /* NULL to look for one */
    const char *context;        /* NULL for the current one */
    const char *account_folder; /* NULL for where Kubernetes mounts a service account */
};

/* Two rows for a table of struct flag. */
#define KUBE_FLAGS(settings)                                                                       \
    {"kubeconfig", .text = &(settings).kubeconfig, .placeholder = "FILE",                          \
     .help = "Default: $KUBECONFIG, then the pod's service account, then ~/.kube/config"},         \
    {                                                                                              \
        "context", .text = &(settings).context, .placeholder = "NAME",                             \
                   .help = "The kubeconfig's context to use. Default: its current one"             \
    }

/* A kubeconfig's entries, with every path made independent of the file that named it. */
struct kube_config {
    const struct doc *cluster; /* server, certificate-authority, ... */
    const struct doc *user;    /* token, tokenFile, client-certificate, exec, ...; may be NULL */
};

MUST_USE bool kube_config_load(struct arena *arena, const struct kube_settings *settings,
                               struct kube_config *config, struct error *err);

/* The PEM that an entry gives under `key` as a path or under `key`-data as base64; or NULL. */
MUST_USE bool kube_config_pem(struct arena *arena, const struct doc *entry, const char *key,
                              const char **pem, struct error *err);
