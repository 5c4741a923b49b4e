/* rules.h - reading the scheduling rules that several kinds of object share. See field.h. */
#pragma once

#include "model/read/field.h"

/* On node labels, so aliases are rewritten: a list of {key, operator, values}, or a mapping. */
struct requirements field_node_requirements(struct reader *reader, const struct doc *parent,
                                            const char *path);
struct requirements field_node_selector(struct reader *reader, const struct doc *parent,
                                        const char *path);
/* One {matchExpressions, matchFields}. */
struct requirements object_node_term(struct reader *reader, const struct doc *term);
struct node_terms field_node_terms(struct reader *reader, const struct doc *parent,
                                   const char *path);

/* A {matchLabels, matchExpressions}. */
struct selector field_selector(struct reader *reader, const struct doc *parent, const char *path);
/* Adds an In for each member of a mapping. */
void field_add_match_labels(struct reader *reader, const struct doc *parent, const char *path,
                            struct requirements *requirements);

struct taints field_taints(struct reader *reader, const struct doc *parent, const char *path);
struct tolerations field_tolerations(struct reader *reader, const struct doc *parent,
                                     const char *path);

struct kubelet field_kubelet(struct reader *reader, const struct doc *parent, const char *path);

/* From a Pod or a pod template. */
void object_pod_shape(struct reader *reader, const struct doc *pod, const char *namespace,
                      struct pod_shape *shape);
/* Affinity of every kind, and spreads. The shape's namespace and labels are read already. */
void object_pod_placement(struct reader *reader, const struct doc *spec, struct pod_shape *shape);
/* From a PersistentVolumeClaim or a template, without name and namespace. */
struct volume_claim_record object_volume_claim(struct reader *reader, const struct doc *claim);
