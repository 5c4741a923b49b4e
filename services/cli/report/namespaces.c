/* Splits each node's price among its pods, by the mean of their shares of its CPU and memory. */
#include <math.h>

#include "cli/report/parts.h"

enum side {
    NOW,
    PLANNED,
    SIDES
};

struct account {
    int64_t pods;
    double microusd_per_hour[SIDES];
};

/* Pods of one shape on the node being split. */
struct share {
    struct account *account;
    double weight; /* of each */
    int64_t pods;
};

struct ledger {
    struct arena *arena;
    struct map accounts; /* by namespace; "" for nodes without pods */
    LIST(struct share) shares;
};

static struct account *account_of(struct ledger *ledger, const char *namespace)
{
    struct account *account = map_get(&ledger->accounts, namespace);

    if (!account) {
        account = ARENA_NEW(ledger->arena, struct account, 1);
        map_put(&ledger->accounts, namespace, account);
    }
    return account;
}

static double share_of(const struct pod *pod, const struct resources *allocatable, const char *name)
{
    return (double)resources_get(&pod->shape->requests, name) /
           (double)MAX(resources_get(allocatable, name), 1);
}

static double weight_of(const struct pod *pod, const struct resources *allocatable)
{
    const double least = 1e-9; /* pods that request nothing share a node equally */
    return share_of(pod, allocatable, RESOURCE_CPU) + share_of(pod, allocatable, RESOURCE_MEMORY) +
           least;
}

static void charge(struct ledger *ledger, enum side side, const struct pod_list *pods,
                   const struct resources *allocatable, int64_t microusd_per_hour)
{
    const struct pod_shape *previous = NULL;
    double total = 0;

    ledger->shares.count = 0;
    LIST_EACH(pod, *pods) { /* replicas mostly come together, and are weighed once */
        if (!previous || (*pod)->shape != previous)
            LIST_PUSH(ledger->arena, ledger->shares,
                      (struct share){account_of(ledger, (*pod)->shape->namespace),
                                     weight_of(*pod, allocatable), 0});
        previous = (*pod)->shape;
        LIST_LAST(ledger->shares).pods++;
        total += LIST_LAST(ledger->shares).weight;
    }
    if (pods->count == 0)
        account_of(ledger, "")->microusd_per_hour[side] += (double)microusd_per_hour;
    LIST_EACH(share, ledger->shares) {
        share->account->pods += side == PLANNED ? share->pods : 0;
        share->account->microusd_per_hour[side] +=
            (double)microusd_per_hour * (double)share->pods * share->weight / total;
    }
}

void report_put_namespaces(struct planning *planning, const struct occupancy *before,
                           struct doc *report)
{
    struct arena *arena = &planning->arena;
    struct ledger ledger = {.arena = arena};
    struct doc *entries = doc_put_array(arena, report, "namespaces");

    for (size_t i = 0; i < planning->cluster.nodes.count; i++)
        charge(&ledger, NOW, &before[i].pods, &planning->cluster.nodes.items[i]->allocatable,
               planning->supply.appraisals[i].charge.price_microusd_per_hour);
    LIST_EACH(node, planning->plan.nodes) {
        charge(&ledger, PLANNED, &node->pods,
               node->existing ? &node->existing->allocatable : &node->option->machine->allocatable,
               node->charge->price_microusd_per_hour);
    }
    MAP_EACH(entry, &ledger.accounts) {
        const struct account *account = entry->value;
        struct doc *item = doc_put_object(arena, entries, NULL);
        doc_put_text(arena, item, "name", entry->key);
        doc_put_int(arena, item, "pods", account->pods);
        report_put_dollars(arena, item, "currentCostPerHour",
                           llround(account->microusd_per_hour[NOW]));
        report_put_dollars(arena, item, "costPerHour",
                           llround(account->microusd_per_hour[PLANNED]));
    }
    map_release(&ledger.accounts);
}
