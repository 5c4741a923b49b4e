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
    if (option && option->machine->opt_in && !supply_pod_opts_in(shape, option))
        return POD_FAULT(err, pod, host, "it does not ask for a type like %s",
                         option->machine->type_name);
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

/* A resource that is overdrawn counts against the pods that ask for it. */
static bool check_room(struct arena *arena, const struct host *host, struct error *err)
{
    LIST_EACH(used, host->requests) {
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

static bool check_attachments(const struct host *host, const struct pod *pod, struct error *err)
{
    LIST_EACH(limit, *host->attachment_limits)
        if (resources_get(&pod->volumes->attachments, limit->name) > 0 &&
            resources_get(&host->attachments, limit->name) > limit->amount)
            return POD_FAULT(err, pod, host, "more volumes of %s than it can attach", limit->name);
    return true;
}

static bool check_ports(const struct host *host, const struct pod *pod, struct error *err)
{
    LIST_EACH(port, pod->shape->host_ports) {
        int clashes = 0;
        LIST_EACH(taken, host->ports)
            clashes += host_ports_clash(port, *taken);
        LIST_EACH(own, pod->shape->host_ports)
            clashes -= host_ports_clash(port, own);
        if (clashes > 0)
            return POD_FAULT(err, pod, host, "host port %d is taken twice", port->port);
    }
    return true;
}

static bool check_host(struct arena *arena, const struct host *host, struct error *err)
{
    if (host->planned->option && host->planned->option->barred)
        return FAULT(err, "node %s: its offering is barred", host->name);
    LIST_EACH(resident, host->residents) {
        const struct pod *pod = resident->pod;
        if (!resident->arriving)
            continue;
        if (host->ports.count > 1 && !check_ports(host, pod, err))
            return false;
        if (pod->volumes && !(check_volumes(host, pod, err) && check_attachments(host, pod, err)))
            return false;
    }
    return check_room(arena, host, err);
}

bool outcome_check_hosts(const struct outcome *outcome, struct error *err)
{
    LIST_EACH(population, outcome->populations)
        LIST_EACH(presence, population->presences)
            if (presence->arriving &&
                !check_admission(outcome->arena, &outcome->hosts[presence->host], presence->example,
                                 err))
                return false;
    for (size_t i = 0; i < outcome->host_count; i++)
        if (!check_host(outcome->arena, &outcome->hosts[i], err))
            return false;
    return true;
}
