#include "planner/outcome/narrowing.h"

#include "base/text.h"
#include "model/names.h"
#include "planner/problem/host_rules.h"

struct narrowing {
    struct arena *arena;
    const struct problem *problem;
    const struct pod_class *class;
    int32_t class_index;
    struct funnel *funnel;
    struct indexes left;        /* sources */
    const struct host *example; /* one that the latest step removed */
};

typedef bool passes_fn(const struct narrowing *narrowing, const struct host *source,
                       const void *subject);

/* True when this is the step that leaves nothing. */
static bool narrow(struct narrowing *narrowing, passes_fn *passes, const void *subject)
{
    size_t before = narrowing->left.count, left = 0;

    LIST_EACH(index, narrowing->left) {
        const struct host *source = &narrowing->problem->sources.items[*index];
        if (passes(narrowing, source, subject))
            narrowing->left.items[left++] = *index;
        else
            narrowing->example = source;
    }
    narrowing->left.count = left;

    return before > 0 && left == 0;
}

#define DEAD_END(narrowing, ...)                                                                   \
    ((narrowing)->funnel->dead_end = arena_printf((narrowing)->arena, __VA_ARGS__))

static const char *describe_all(struct arena *arena, const struct requirements *requirements)
{
    struct strings parts = {0};

    LIST_EACH(requirement, *requirements)
        LIST_PUSH(arena, parts, requirement_describe(arena, requirement));
    return strings_join(arena, &parts, " and ");
}

static const char *describe_terms(struct arena *arena, const struct node_terms *terms)
{
    struct strings parts = {0};

    LIST_EACH(term, *terms)
        LIST_PUSH(arena, parts, describe_all(arena, term));
    return strings_join(arena, &parts, ", or ");
}

const char *rule_describe(struct arena *arena, const struct rule *rule)
{
    const char *key = rule->on_host ? LABEL_HOSTNAME : rule->topology->key;

    if (rule->port)
        return arena_printf(arena, "host port %d/%s", rule->port->port, rule->port->protocol);
    const char *pods = rule->selector->requirements.count > 0
                           ? arena_printf(arena, "pods with %s",
                                          describe_all(arena, &rule->selector->requirements))
                           : "all pods";
    if (rule->kind == RULE_SPREAD)
        return arena_printf(arena, "spread of %s over %s (maxSkew %d)", pods, key, rule->limit);
    return arena_printf(arena, "%s to %s on %s",
                        rule->kind == RULE_APART ? "anti-affinity" : "affinity", pods, key);
}

static bool meets_requirement(const struct narrowing *narrowing, const struct host *source,
                              const void *subject)
{
    const struct requirement *requirement = subject;

    (void)narrowing;
    return requirement_holds(requirement, labels_get(&source->option->labels, requirement->key));
}

static bool meets_terms(const struct narrowing *narrowing, const struct host *source,
                        const void *subject)
{
    (void)narrowing;
    return node_terms_match(subject, &source->option->labels);
}

static bool has_flag(const struct narrowing *narrowing, const struct host *source,
                     const void *subject)
{
    return narrowing->class->admission->of_source[source->source] & *(const unsigned *)subject;
}

static bool is_asked_for(const struct narrowing *narrowing, const struct host *source,
                         const void *subject)
{
    (void)subject;
    return !source->option->machine->opt_in ||
           supply_pod_opts_in(narrowing->class->example->shape, source->option);
}

static bool is_available(const struct narrowing *narrowing, const struct host *source,
                         const void *subject)
{
    (void)narrowing;
    (void)subject;
    return !source->option->barred;
}

static bool has_room(const struct narrowing *narrowing, const struct host *source,
                     const void *subject)
{
    int32_t d = *(const int32_t *)subject;
    const struct dimension *dimension = &narrowing->problem->dimensions[d];

    return host_free_amount(source, dimension, 0) / dimension->unit >= narrowing->class->size.of[d];
}

static bool suits_daemons(const struct narrowing *narrowing, const struct host *source,
                          const void *subject)
{
    return !host_rules_obstacle(narrowing->problem, source, subject, narrowing->class_index);
}

static void narrow_by_requirements(struct narrowing *narrowing,
                                   const struct requirements *requirements)
{
    LIST_EACH(requirement, *requirements) {
        const char *rule = requirement_describe(narrowing->arena, requirement);
        bool alone = narrowing->left.count == narrowing->problem->supply->options.count;
        if (narrow(narrowing, meets_requirement, requirement))
            DEAD_END(narrowing, "no pool offers a node with %s%s", rule,
                     alone ? "" : " that its other selectors accept");
    }
}

static void narrow_by_labels(struct narrowing *narrowing)
{
    static const unsigned tolerates = ADMISSION_TOLERATES;
    const struct pod *pod = narrowing->class->example;
    const struct node_terms *affinity = &pod->shape->node_affinity;

    narrow_by_requirements(narrowing, &pod->shape->node_selector);
    if (affinity->count == 1)
        narrow_by_requirements(narrowing, &affinity->items[0]);
    const char *rule = describe_terms(narrowing->arena, affinity);
    if (narrow(narrowing, meets_terms, affinity))
        DEAD_END(narrowing, "no pool offers a node with %s", rule);

    for (size_t i = 0; pod->volumes && i < pod->volumes->topologies.count; i++) {
        const struct node_terms *terms = &pod->volumes->topologies.items[i];
        rule = arena_printf(narrowing->arena, "a volume that needs %s",
                            describe_terms(narrowing->arena, terms));
        if (narrow(narrowing, meets_terms, terms))
            DEAD_END(narrowing, "has %s, which no pool offers it", rule);
    }
    if (narrow(narrowing, has_flag, &tolerates)) {
        const struct machine *machine = narrowing->example->option->machine;
        DEAD_END(narrowing, "does not tolerate the taint %s of pool %s",
                 taint_describe(
                     narrowing->arena,
                     taints_first_untolerated(&machine->taints, &pod->shape->tolerations, false)),
                 machine->pool_name);
    }
}

static const char *describe_need(const struct narrowing *narrowing, int32_t d)
{
    const struct dimension *dimension = &narrowing->problem->dimensions[d];
    int64_t amount = pod_request(narrowing->class->example, dimension);

    return dimension->attachments ? arena_printf(narrowing->arena, "%lld volumes of %s",
                                                 (long long)amount, dimension->name)
                                  : resource_describe(narrowing->arena, dimension->name, amount);
}

static const struct host *roomiest(const struct narrowing *narrowing,
                                   const struct dimension *dimension)
{
    const struct host *best = NULL;

    LIST_EACH(index, narrowing->left) {
        const struct host *source = &narrowing->problem->sources.items[*index];
        if (!best || host_free_amount(source, dimension, 0) > host_free_amount(best, dimension, 0))
            best = source;
    }
    return best;
}

static void explain_size(struct narrowing *narrowing, int32_t d, const struct host *largest,
                         const struct strings *needs)
{
    struct arena *arena = narrowing->arena;
    const struct dimension *dimension = &narrowing->problem->dimensions[d];
    const struct machine *machine = largest->option->machine;
    int64_t free = host_free_amount(largest, dimension, 0);
    int64_t whole =
        dimension->attachments ? free : resources_get(&machine->capacity, dimension->name);
    const char *among = needs->count > 0
                            ? arena_printf(arena, " with %s", strings_join(arena, needs, " and "))
                            : "";

    const char *type = machine_limiting_type(machine, dimension->name);

    if (machine->members.count > 1) {
        DEAD_END(narrowing, "needs %s; group %s may deliver %s, with %s free for pods",
                 describe_need(narrowing, d), machine->pool_name, type,
                 resource_figure(arena, dimension->name, free));
        return;
    }
    if (whole == 0) {
        DEAD_END(narrowing, "needs %s; no allowed type%s has any", describe_need(narrowing, d),
                 among);
        return;
    }
    DEAD_END(narrowing, "needs %s; the largest allowed type%s has %s (%s, with %s free for pods)",
             describe_need(narrowing, d), among, resource_figure(arena, dimension->name, whole),
             type, resource_figure(arena, dimension->name, free));
}

static void narrow_by_size(struct narrowing *narrowing)
{
    const struct problem *problem = narrowing->problem;
    struct strings needs = {0}; /* those that have narrowed it so far */

    /* A need that nothing meets is the plainest reason, so those go first. */
    for (int hopeless = 1; hopeless >= 0; hopeless--) {
        for (int32_t d = 0; d < problem->dimension_count && narrowing->left.count > 0; d++) {
            const struct host *largest = roomiest(narrowing, &problem->dimensions[d]);
            size_t before = narrowing->left.count;
            if (hopeless && has_room(narrowing, largest, &d))
                continue;
            if (narrow(narrowing, has_room, &d))
                explain_size(narrowing, d, largest, &needs);
            if (narrowing->left.count < before)
                LIST_PUSH(narrowing->arena, needs, describe_need(narrowing, d));
        }
    }
}

static void narrow_by_the_rest(struct narrowing *narrowing)
{
    static const unsigned allowed = ADMISSION_ALLOWED, wanted = ADMISSION_WANTED;
    static const struct lots alone = {0};

    if (narrow(narrowing, is_asked_for, NULL)) {
        if (narrowing->example->option->machine->group)
            DEAD_END(narrowing, "its rules depend on a zone or type that group %s cannot promise",
                     narrowing->example->option->machine->pool_name);
        else
            DEAD_END(
                narrowing,
                "fits only flex, burstable or metal types such as %s, which neither it nor its "
                "pool asks for",
                narrowing->example->option->machine->type_name);
    }
    if (narrow(narrowing, suits_daemons, &alone)) {
        const struct rule *rule = host_rules_obstacle(narrowing->problem, narrowing->example,
                                                      &alone, narrowing->class_index);
        DEAD_END(narrowing, "clashes with a DaemonSet on every node: %s",
                 rule_describe(narrowing->arena, rule));
    }
    if (narrow(narrowing, is_available, NULL)) {
        const struct launch_option *option = narrowing->example->option;
        DEAD_END(
            narrowing, "every offering that fits is out of capacity for now, such as %s %s in %s",
            option->capacity_type, option->machine->type_name, text_or(option->zone, "any zone"));
    }
    if (narrow(narrowing, has_flag, &allowed))
        DEAD_END(narrowing, "the DaemonSets alone overfill every allowed type, such as %s",
                 narrowing->example->option->machine->type_name);
    if (narrow(narrowing, has_flag, &wanted))
        DEAD_END(narrowing, "too few types fit it to meet the minValues of pool %s",
                 narrowing->example->option->machine->pool_name);
}

void narrowing_trace(struct arena *arena, const struct problem *problem, int32_t class,
                     struct funnel *funnel)
{
    const struct supply *supply = problem->supply;
    struct narrowing narrowing = {.arena = arena,
                                  .problem = problem,
                                  .class = &problem->classes.items[class],
                                  .class_index = class,
                                  .funnel = funnel};

    *funnel = (struct funnel){0};
    for (size_t i = 0; i < supply->options.count; i++)
        LIST_PUSH(arena, narrowing.left, (int32_t)i);
    if (supply->options.count == 0)
        funnel->dead_end = "no pool offers any node";
    narrow_by_labels(&narrowing);
    narrow_by_size(&narrowing);
    narrow_by_the_rest(&narrowing);
    if (funnel->dead_end && supply->notes.count > 0)
        DEAD_END(&narrowing, "%s; %s", funnel->dead_end, strings_join(arena, &supply->notes, "; "));
    funnel->survivors = narrowing.left;
}
