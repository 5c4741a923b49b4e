/* instance.h - a claim's instance in EC2: finding it, and ending it.
 *
 * Nothing is terminated that EC2 has not just listed with this cluster's tag.
 */
#pragma once

#include "aws/ec2_instances.h"
#include "launcher/claim/visit.h"
#include "launcher/node_class/spec.h"
#include "model/names.h"

#define TAG_NODE_CLAIM DOMAIN_KARPENTER "nodeclaim"

bool listed_is_of_cluster(const struct ec2_instance *instance, const char *cluster);
/* Not yet shutting down. */
bool listed_is_live(const struct ec2_instance *instance);

/* Asks by the instance's id, or by the claim's name while it has none. */
struct http_request instance_find(const struct visit *visit);
/* Gives the most alive of those listed, or NULL. */
MUST_USE bool instance_find_read(struct arena *arena, const struct call *call,
                                 const struct http_reply *reply,
                                 const struct ec2_instance **instance, struct error *err);

/* Keeps the memory's sighting up to date, for as long as it is called. */
void instance_watch(const struct visit *visit);
/* Whether the last sighting shows that nothing of the claim's is left to terminate. */
bool instance_is_gone(const struct visit *visit);

/* `claim_name` may be NULL. */
void instance_end(struct launcher *self, const char *instance_id, const char *claim_name,
                  const char *why, struct turn *turn);

/* The subject of every call to EC2 that is about the claim, so that they never overlap. */
const char *instance_call_subject(const struct visit *visit);
