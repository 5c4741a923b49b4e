/* Works out what each DaemonSet takes, and keeps room for it on the nodes that it has yet to reach.
 *
 * LimitRanges and webhooks change a template's requests, so a pod that exists speaks for its set.
 */
#include "base/text.h"
#include "model/assemble/assembler.h"

struct daemon {
    const char *name;
    const struct pod_shape *template; /* NULL when only its pods are in the input */
    const struct pod_record *newest;
    struct map nodes; /* where it has a pod */
};

static struct daemon *find_daemon(struct arena *scratch, struct map *daemons, const char *namespace,
                                  const char *name)
{
    const char *key = arena_printf(scratch, "%s/%s", namespace, name);
    struct daemon *daemon = map_get(daemons, key);

    if (!daemon) {
        daemon = ARENA_NEW(scratch, struct daemon, 1);
        daemon->name = name;
        map_put(daemons, key, daemon);
    }
    return daemon;
}

static void note_pod(struct daemon *daemon, const struct pod_record *pod)
{
    if (!daemon->newest || pod->started_unix_ms > daemon->newest->started_unix_ms)
        daemon->newest = pod;
    if (pod->node_name)
        map_put(&daemon->nodes, pod->node_name, pod);
}

static const struct pod_shape *make_shape(struct assembler *self, const struct daemon *daemon)
{
    if (!daemon->newest)
        return assembler_admit(self, daemon->template);

    const struct pod_shape *live = daemon->newest->shape;
    struct pod_shape *shape =
        arena_copy(self->arena, daemon->template ? daemon->template : live, sizeof *shape);
    shape->requests = live->requests;
    if (!daemon->template) /* the controller has replaced it with the name of one node */
        shape->node_affinity = (struct node_terms){0};
    return shape;
}

static void reserve_room(struct assembler *self, const struct daemon *daemon,
                         const struct pod_shape *shape)
{
    LIST_EACH(item, self->cluster->nodes) {
        const struct node *node = *item;
        if (node->state == NODE_LEAVING || map_get(&daemon->nodes, node->name) ||
            !pod_shape_admitted(shape, &node->labels, &node->taints))
            continue;
        assembler_add_pod(self, (struct pod){.name = daemon->name,
                                             .shape = shape,
                                             .node_name = node->name,
                                             .node_bound = true});
    }
}

static void add_daemon_set(struct assembler *self, const struct daemon *daemon)
{
    /* Without its template, a set is taken to be meant for new nodes if it is on most old ones. */
    if (!daemon->template &&
        (self->assembly->live || daemon->nodes.count * 2 < self->cluster->nodes.count))
        return;
    const struct pod_shape *shape = make_shape(self, daemon);
    LIST_PUSH(self->arena, self->cluster->daemon_sets, (struct daemon_set){daemon->name, shape});
    if (daemon->template)
        reserve_room(self, daemon, shape);
}

void assemble_daemon_sets(struct assembler *self)
{
    SCOPED(arena_release) struct arena scratch = {0};
    SCOPED(map_release) struct map daemons = {0};

    LIST_EACH(item, self->inventory->workloads) {
        const struct workload_record *set = *item;
        if (text_equal(set->kind, "DaemonSet"))
            find_daemon(&scratch, &daemons, set->shape->namespace, set->name)->template =
                set->shape;
    }
    LIST_EACH(item, self->inventory->pods) {
        const struct pod_record *pod = *item;
        if (!pod->finished && text_equal(pod->owner_kind, "DaemonSet"))
            note_pod(find_daemon(&scratch, &daemons, pod->shape->namespace, pod->owner_name), pod);
    }
    MAP_EACH(entry, &daemons) {
        struct daemon *daemon = entry->value;
        add_daemon_set(self, daemon);
        map_release(&daemon->nodes);
    }
}
