#include "model/cluster.h"

#include "base/text.h"

const struct node_pool *cluster_find_pool(const struct cluster *cluster, const char *name)
{
    LIST_EACH(pool, cluster->pools) {
        if (text_equal((*pool)->meta.name, name))
            return *pool;
    }
    return NULL;
}

const struct node_class *cluster_find_node_class(const struct cluster *cluster, const char *name)
{
    LIST_EACH(node_class, cluster->node_classes) {
        if (text_equal((*node_class)->meta.name, name))
            return *node_class;
    }
    return NULL;
}
