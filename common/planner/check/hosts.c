/* hosts.c - the rules that each node must satisfy on its own. */
#include "planner/check/outcome.h"

static bool check_admission(struct arena *arena, const struct host *host, const struct pod *pod,
                            struct error *err)
{
    const struct pod_shape *shape = pod->shape;
    const struct launch_option *option = host->planned->option;
    const struct taint *taint = taints_first_untolerated(host->taints, &shape->tolerations, false);

    if (!pod_shape_selects(shape, &host->labels))
        return POD_FAULT(err, pod, host, "%s", "its node selector or affinity rules the node out");
    if (taint)
        return POD_FAULT(err, pod, host, "it does not tolerate %s", taint_describe(arena, taint));
    if (option && shape->unplannable)
        return POD_FAULT(err, pod, host, "%s", shape->unplannable);
    return true;
}

static bool check_volumes(const struct host *host, const struct pod *pod, struct error *err)
{
    if (host->planned->option && pod->volumes->unplannable)
        return POD_FAULT(err, pod, host, "%s", pod->volumes->unplannable);
    LIST_EACH(topology, pod->volumes->topologies)
        if (!node_terms_match(topology, &host->labels))
            return POD_FAULT(err, pod, host, "%s", "one of its volumes cannot be reached there");
    return true;
}

struct usage {
    struct resources requests;
    struct resources attachments;
    LIST(const struct host_port *) ports;
};

static void use(struct arena *arena, struct usage *usage, const struct pod_shape *shape)
{
    resources_add(arena, &usage->requests, &shape->requests, 1);
    LIST_EACH(port, shape->host_ports)
        LIST_PUSH(arena, usage->ports, port);
}

static void measure(struct arena *arena, const struct host *host, struct usage *usage)
{
    usage->requests.count = usage->attachments.count = usage->ports.count = 0;
    LIST_EACH(daemon, host->awaited_daemons)
        use(arena, usage, *daemon);
    LIST_EACH(resident, host->residents) {
        use(arena, usage, resident->pod->shape);
        if (resident->pod->volumes)
            resources_add(arena, &usage->attachments, &resident->pod->volumes->attachments, 1);
    }
}

/* A resource that is overdrawn counts against the pods that ask for it. */
static bool check_room(struct arena *arena, const struct host *host, const struct usage *usage,
                       struct error *err)
{
    LIST_EACH(used, usage->requests) {
        int64_t room = resources_get(host->allocatable, used->name);
        if (used->amount <= room)
            continue;
        LIST_EACH(resident, host->residents)
            if (resident->arriving && resources_get(&resident->pod->shape->requests, used->name))
                return POD_FAULT(err, resident->pod, host, "the pods there need %s, and it has %s",
                                 resource_describe(arena, used->name, used->amount),
                                 resource_figure(arena, used->name, room));
    }
    return true;
}

static bool check_attachments(const struct host *host, const struct usage *usage,
                              const struct pod *pod, struct error *err)
{
    LIST_EACH(limit, *host->attachment_limits)
        if (resources_get(&pod->volumes->attachments, limit->name) > 0 &&
            resources_get(&usage->attachments, limit->name) > limit->amount)
            return POD_FAULT(err, pod, host, "more volumes of %s than it can attach", limit->name);
    return true;
}

static bool check_ports(const struct host *host, const struct usage *usage, const struct pod *pod,
                        struct error *err)
{
    LIST_EACH(port, pod->shape->host_ports) {
        int clashes = 0;
        LIST_EACH(taken, usage->ports)
            clashes += host_ports_clash(port, *taken);
        LIST_EACH(own, pod->shape->host_ports)
            clashes -= host_ports_clash(port, own);
        if (clashes > 0)
            return POD_FAULT(err, pod, host, "host port %d is taken twice", port->port);
    }
    return true;
}

static bool check_option(const struct host *host, struct error *err)
{
    const struct launch_option *option = host->planned->option;
    if (option->barred)
        return FAULT(err, "node %s: its offering is barred", host->name);
    LIST_EACH(resident, host->residents)
        if (option->machine->opt_in && !supply_pod_opts_in(resident->pod->shape, option))
            return POD_FAULT(err, resident->pod, host, "it does not ask for a type like %s",
                             option->machine->type_name);
    return true;
}

static bool check_arrivals(struct arena *arena, const struct host *host, struct usage *usage,
                           struct error *err)
{
    const struct pod *admitted = NULL;
    measure(arena, host, usage);
    LIST_EACH(resident, host->residents) {
        const struct pod *pod = resident->pod;
        if (!resident->arriving)
            continue;
        if ((!admitted || pod->shape != admitted->shape) && !check_admission(arena, host, pod, err))
            return false;
        admitted = pod;
        if (!check_ports(host, usage, pod, err))
            return false;
        if (pod->volumes &&
            !(check_volumes(host, pod, err) && check_attachments(host, usage, pod, err)))
            return false;
    }
    return check_room(arena, host, usage, err);
}

bool outcome_check_hosts(const struct outcome *outcome, struct error *err)
{
    struct usage usage = {0};
    for (size_t i = 0; i < outcome->host_count; i++) {
        const struct host *host = &outcome->hosts[i];
        if (host->planned->option && !check_option(host, err))
            return false;
        if (host->has_arrivals && !check_arrivals(outcome->arena, host, &usage, err))
            return false;
    }
    return true;
}
