#include "solver/candidates.h"

#include <string.h>

#include "base/text.h"
#include "model/marks.h"
#include "model/names.h"

/* Empty nodes are the launcher's own business, so only the other two reasons count here. */
static void apply_budgets(struct node *node, const struct node_pool *pool)
{
    const char *closed = text_or(labels_get(&pool->meta.annotations, MARK_BUDGET_CLOSED), "");

    /* A step that removes a node that must go counts as drift, whatever else it achieves. */
    if (strstr(closed, node->must_go ? "Drifted" : "Underutilized"))
        node->pinned = "its pool's disruption budgets allow nothing now";
}

void candidates_restrict(struct cluster *cluster, const struct strings *spared, bool for_show)
{
    LIST_EACH(item, cluster->nodes) {
        struct node *node = (struct node *)*item;
        const struct node_pool *pool =
            cluster_find_pool(cluster, labels_get(&node->labels, LABEL_NODE_POOL));

        if (node->pinned || for_show)
            continue;
        if (!node->claim)
            node->pinned = "it has no NodeClaim";
        else if (strings_contain(spared, node->name))
            node->pinned = "the launcher has just declined to remove it";
        else if (pool)
            apply_budgets(node, pool);
    }
}
