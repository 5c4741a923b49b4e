/* plugin.h - runs a kubeconfig's exec plugin, such as `aws eks get-token`. It blocks.
 *
 * The command is run directly, with no shell and no standard input; its standard error is ours.
 */
#pragma once

#include "kube/config.h"

/* Gives the `status` of the ExecCredential that the plugin printed. Errors are ERROR_DENIED. */
MUST_USE bool kube_plugin_run(struct arena *arena, const struct kube_config *config,
                              const char *ca_pem, const struct doc **status, struct error *err);
