/* template_data.h - the content of a launch template. Equal content gets an equal name, so any
 * launcher can tell which template a launch needs without asking anyone. No I/O.
 */
#pragma once

#include "launcher/node_class/resolve.h"

#define TEMPLATE_NAME_PREFIX "karpenter.k8s.aws/"

/* What can differ between the choices of one order. */
struct template_variant {
    const char *image_id;
    int64_t max_pods;
    int64_t efa_count;
    const char *credit_mode;                   /* NULL unless the type is burstable */
    const struct ec2_reservation *reservation; /* or NULL */
};

struct launch_template {
    const char *name;
    struct doc *data; /* LaunchTemplateData */
    struct labels tags;
};

/* Fails when no user data can be made from the class and the order. */
MUST_USE bool
launch_template_build(struct arena *arena, const struct node_classes_settings *settings,
                      const struct node_class *node_class, const struct resolution *resolution,
                      const struct launch_order *order, const struct template_variant *variant,
                      struct launch_template *template, struct error *err);
