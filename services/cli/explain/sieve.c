#include "cli/explain/sieve.h"

static void occupy(struct arena *arena, struct candidate *candidate, const struct pod_shape *shape)
{
    resources_add(arena, &candidate->free, &shape->requests, -1);
    LIST_EACH(port, shape->host_ports)
        LIST_PUSH(arena, candidate->ports, *port);
}

struct candidates sieve_options(struct planning *planning)
{
    struct arena *arena = &planning->arena;
    struct candidates candidates = {0};

    LIST_EACH(option, planning->supply.options) {
        struct candidate candidate = {
            .option = option,
            .labels = &option->labels,
            .taints = &option->machine->taints,
            .free = resources_copy(arena, &option->machine->allocatable),
            .free_attachments = option->machine->attachment_limits,
            .closed = option->barred,
        };
        LIST_EACH(daemon, planning->cluster.daemon_sets) {
            if (pod_shape_admitted(daemon->shape, candidate.labels, candidate.taints))
                occupy(arena, &candidate, daemon->shape);
        }
        LIST_PUSH(arena, candidates, candidate);
    }
    return candidates;
}

struct candidates sieve_nodes(struct planning *planning, const struct pod *absent)
{
    SCOPED(map_release) struct map by_name = {0};
    struct arena *arena = &planning->arena;
    struct candidates candidates = {
        .items = ARENA_NEW(arena, struct candidate, planning->cluster.nodes.count)};

    LIST_EACH(node, planning->cluster.nodes) {
        struct candidate *candidate = &candidates.items[candidates.count++];
        candidate->labels = &(*node)->labels;
        candidate->taints = &(*node)->taints;
        candidate->free = resources_copy(arena, &(*node)->allocatable);
        candidate->free_attachments = resources_copy(arena, &(*node)->attachment_limits);
        candidate->closed = (*node)->state == NODE_UNAVAILABLE || (*node)->state == NODE_LEAVING;
        map_put(&by_name, (*node)->name, candidate);
    }
    LIST_EACH(pod, planning->cluster.pods) {
        struct candidate *candidate = map_get(&by_name, (*pod)->node_name);
        if (!candidate || *pod == absent)
            continue;
        occupy(arena, candidate, (*pod)->shape);
        LIST_EACH(limit, candidate->free_attachments)
            limit->amount -=
                (*pod)->volumes ? resources_get(&(*pod)->volumes->attachments, limit->name) : 0;
    }
    return candidates;
}

static bool is_open(const struct rule *rule, const struct candidate *candidate)
{
    (void)rule;
    return !candidate->closed;
}

static bool is_accepted(const struct rule *rule, const struct candidate *candidate)
{
    return !candidate->option || !candidate->option->machine->opt_in ||
           supply_pod_opts_in(rule->subject, candidate->option);
}

static bool is_asked_for(const struct rule *rule, const struct candidate *candidate)
{
    return (candidate->option && candidate->option->machine->group) || is_accepted(rule, candidate);
}

static bool is_tolerated(const struct rule *rule, const struct candidate *candidate)
{
    return !taints_first_untolerated(candidate->taints, rule->subject, false);
}

static bool meets_requirement(const struct rule *rule, const struct candidate *candidate)
{
    const struct requirement *requirement = rule->subject;
    return requirement_holds(requirement, labels_get(candidate->labels, requirement->key));
}

static bool meets_a_term(const struct rule *rule, const struct candidate *candidate)
{
    return node_terms_match(rule->subject, candidate->labels);
}

static bool has_room(const struct rule *rule, const struct candidate *candidate)
{
    return resources_get(&candidate->free, rule->name) >= rule->amount;
}

static bool can_attach(const struct rule *rule, const struct candidate *candidate)
{
    const struct resource *free = resources_find(&candidate->free_attachments, rule->name);
    return !free || free->amount >= rule->amount;
}

static bool has_port_free(const struct rule *rule, const struct candidate *candidate)
{
    LIST_EACH(port, candidate->ports) {
        if (host_ports_clash(port, rule->subject))
            return false;
    }
    return true;
}

static void add_requirements(struct arena *arena, struct rules *rules, const char *verb,
                             const struct requirements *requirements)
{
    LIST_EACH(requirement, *requirements) {
        const char *text =
            arena_printf(arena, "%s %s", verb, requirement_describe(arena, requirement));
        LIST_PUSH(arena, *rules,
                  (struct rule){.text = text, .admits = meets_requirement, .subject = requirement});
    }
}

static void add_terms(struct arena *arena, struct rules *rules, const char *verb,
                      const struct node_terms *terms)
{
    struct strings alternatives = {0};

    if (terms->count == 1)
        add_requirements(arena, rules, verb, terms->items);
    if (terms->count <= 1)
        return;
    LIST_EACH(term, *terms)
        LIST_PUSH(arena, alternatives, requirements_describe(arena, term));
    const char *text =
        arena_printf(arena, "%s %s", verb, strings_join(arena, &alternatives, ", or "));
    LIST_PUSH(arena, *rules, (struct rule){.text = text, .admits = meets_a_term, .subject = terms});
}

static void add_shape_rules(struct arena *arena, struct rules *rules, const struct pod_shape *shape)
{
    LIST_PUSH(arena, *rules,
              (struct rule){.text = "has not asked for flex, burstable or metal types",
                            .admits = is_asked_for,
                            .subject = shape});
    LIST_PUSH(arena, *rules,
              (struct rule){.text = "depends on a type or zone that a group cannot promise",
                            .admits = is_accepted,
                            .subject = shape});
    LIST_PUSH(arena, *rules,
              (struct rule){.text = "must tolerate the node's taints",
                            .admits = is_tolerated,
                            .subject = &shape->tolerations});
    add_requirements(arena, rules, "selects", &shape->node_selector);
    add_terms(arena, rules, "has affinity for", &shape->node_affinity);
    LIST_EACH(port, shape->host_ports) {
        const char *text = arena_printf(arena, "needs host port %d/%s", port->port, port->protocol);
        LIST_PUSH(arena, *rules,
                  (struct rule){.text = text, .admits = has_port_free, .subject = port});
    }
}

static void add_amount_rules(struct arena *arena, struct rules *rules,
                             const struct resources *requests, const struct resources *attachments)
{
    LIST_EACH(request, *requests) {
        const char *text = arena_printf(arena, "needs room for %s",
                                        resource_describe(arena, request->name, request->amount));
        if (request->amount > 0)
            LIST_PUSH(arena, *rules,
                      (struct rule){text, has_room, NULL, request->name, request->amount});
    }
    LIST_EACH(volumes, *attachments) {
        const char *text =
            arena_printf(arena, "attaches %lld of %s", (long long)volumes->amount, volumes->name);
        LIST_PUSH(arena, *rules,
                  (struct rule){text, can_attach, NULL, volumes->name, volumes->amount});
    }
}

struct rules sieve_rules(struct arena *arena, const struct pod_list *pods)
{
    struct rules rules = {0};
    struct resources requests = {0};
    struct resources attachments = {0};
    const struct pod_shape *previous = NULL;

    LIST_PUSH(arena, rules,
              (struct rule){.text = "needs a node that is available", .admits = is_open});
    LIST_EACH(item, *pods) {
        const struct pod *pod = *item;
        if (pod->shape != previous)
            add_shape_rules(arena, &rules, pod->shape);
        previous = pod->shape;
        resources_add(arena, &requests, &pod->shape->requests, 1);
        if (!pod->volumes)
            continue;
        resources_add(arena, &attachments, &pod->volumes->attachments, 1);
        LIST_EACH(topology, pod->volumes->topologies)
            add_terms(arena, &rules, "has a volume that needs", topology);
    }
    add_amount_rules(arena, &rules, &requests, &attachments);
    return rules;
}

const struct rule *sieve_first_refusal(const struct rules *rules, const struct candidate *candidate)
{
    LIST_EACH(rule, *rules) {
        if (!rule->admits(rule, candidate))
            return rule;
    }
    return NULL;
}
