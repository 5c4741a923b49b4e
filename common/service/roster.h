/* roster.h - the live replicas of this service in this mode, for sharing out work.
 *
 * Members greet each other on the bus at every heartbeat, so it works while the cache is down. One
 * that says goodbye is gone at once, a silent one after a few heartbeats. Replicas may disagree for
 * that long, so work that must not be done twice needs a guard of its own. Pure, like a stream.
 */
#pragma once

#include "service/core.h"

/* The scope is the cluster's name, or SCOPE_SHARED. `changed` gets EVENT_WAKE when a member comes
 * or goes, and when the roster becomes settled. */
struct roster *roster_join(struct turn *turn, const char *scope, struct continuation changed);
/* Says goodbye and frees. Both accept NULL. */
void roster_leave(struct roster *roster, struct turn *turn);
void roster_free(struct roster *roster);

/* Whether the others have had time to be heard. Before that, the roster may hold only ourselves. */
bool roster_is_settled(const struct roster *roster);
/* Process names, sorted, ours among them. Good until the turn ends. */
const struct strings *roster_members(const struct roster *roster);
bool roster_has(const struct roster *roster, const char *name);

/* By rendezvous hashing: when a member comes or goes, only its own share of the keys moves. */
const char *roster_owner(const struct roster *roster, const char *key);
bool roster_owns(const struct roster *roster, const char *key);
