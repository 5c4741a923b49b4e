/* round.h - one pass over the groups: read the ledger and AWS, store what is to be done, and do it.
 *
 * Every write to Auto Scaling but a hook's completion is made in a round, and one runs at a time,
 * so an absolute capacity never races a termination that lowers it.
 */
#pragma once

#include "launcher/groups/discovery.h"
#include "launcher/groups/ledger.h"
#include "launcher/settings.h"
#include "proto/plan.h"

/* What a round starts from. It does not change meanwhile, as an inquiry requires. */
struct round_orders {
    struct plan_increase_list increases;
    struct strings drained; /* the ids of instances to terminate */
    struct strings joined;  /* and of those that have a Node, sorted */
    struct labels refusals; /* by group, why its last change was refused */
    bool thorough;
};

struct round {
    const struct launcher_settings *settings;
    const struct group_selection *selection;
    const struct round_orders *orders;
    struct inquiry *inquiry;
    struct turn *turn;

    /* The outcome, in the turn's arena. */
    bool ledger_known; /* `after` is what is stored now */
    struct ledger before;
    struct ledger after;
    bool busy;              /* something is on its way, so look again soon */
    struct labels refusals; /* for the next round */
    struct strings done;    /* for the log */
};

/* An inquiry's routine. After a failure, the outcome says how far it got. */
MUST_USE bool round_run(struct round *self, struct error *err);
