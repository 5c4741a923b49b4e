#include "planner/check/census.h"

#include <string.h>

#include "base/buffer.h"

static const char *label_key(struct buffer *scratch, const char *key, const char *value)
{
    buffer_clear(scratch);
    buffer_append_text(scratch, key);
    buffer_append_char(scratch, '=');
    buffer_append_text(scratch, value);
    return scratch->data;
}

static void index_under(struct arena *arena, struct map *index, const char *key,
                        const struct population *population)
{
    struct map_entry *entry = map_ensure(index, key, strlen(key));
    if (!entry->value)
        entry->value = ARENA_NEW(arena, struct populations, 1);
    LIST_PUSH(arena, *(struct populations *)entry->value, population);
}

void census_init(struct census *census, const struct outcome *outcome)
{
    SCOPED(buffer_release) struct buffer scratch = {0};
    struct arena *arena = outcome->arena;

    *census = (struct census){.outcome = outcome};
    LIST_EACH(space, outcome->cluster->namespaces)
        map_put(&census->namespaces, space->name, &space->labels);
    LIST_EACH(population, outcome->populations) {
        struct labels labels = population->shape->labels;
        if (labels.below)
            labels = labels_flatten(arena, &labels);
        LIST_PUSH(arena, census->all, population);
        index_under(arena, &census->by_namespace, population->shape->namespace, population);
        LIST_EACH(label, labels)
            index_under(arena, &census->by_label, label_key(&scratch, label->key, label->value),
                        population);
    }
}

void census_release(struct census *census)
{
    MAP_EACH(entry, &census->topologies)
        map_release(&((struct topology *)entry->value)->numbers);
    map_release(&census->topologies);
    map_release(&census->by_label);
    map_release(&census->by_namespace);
    map_release(&census->namespaces);
}

static uint32_t domain_of(struct arena *arena, struct topology *topology,
                          const struct labels *labels)
{
    const char *value = labels_get(labels, topology->key);
    if (!value)
        return NO_DOMAIN;
    struct map_entry *entry = map_ensure(&topology->numbers, value, strlen(value));
    if (!entry->value) {
        uint32_t number = (uint32_t)topology->domains.count;
        entry->value = arena_copy(arena, &number, sizeof number);
        LIST_PUSH(arena, topology->domains, (struct domain){.value = value});
        LIST_PUSH(arena, topology->tallies, (struct tally){0});
    }
    return *(const uint32_t *)entry->value;
}

static struct topology *new_topology(const struct outcome *outcome, const char *key)
{
    struct topology *topology = ARENA_NEW(outcome->arena, struct topology, 1);
    topology->key = key;
    topology->domain_of_host = ARENA_NEW(outcome->arena, uint32_t, outcome->host_count);
    for (uint32_t host = 0; host < outcome->host_count; host++) {
        uint32_t domain = domain_of(outcome->arena, topology, &outcome->hosts[host].labels);
        topology->domain_of_host[host] = domain;
        if (domain != NO_DOMAIN)
            LIST_PUSH(outcome->arena, topology->domains.items[domain].hosts, host);
    }
    return topology;
}

struct topology *census_topology(struct census *census, const char *key)
{
    struct topology *topology = map_get(&census->topologies, key);
    if (!topology) {
        topology = new_topology(census->outcome, key);
        map_put(&census->topologies, key, topology);
    }
    LIST_EACH(domain, topology->touched)
        topology->tallies.items[*domain] = (struct tally){0};
    topology->touched.count = 0;
    return topology;
}

void census_add_options(struct census *census, struct topology *topology)
{
    struct arena *arena = census->outcome->arena;
    if (topology->has_options)
        return;
    topology->has_options = true;
    LIST_EACH(option, census->outcome->supply->options) {
        uint32_t domain = domain_of(arena, topology, &option->labels);
        if (domain != NO_DOMAIN)
            LIST_PUSH(arena, topology->domains.items[domain].options, option);
    }
}

/* Lists that together hold every population that might be selected, none of them twice. */
struct shortlist {
    LIST_OF(const struct populations *);
    size_t total;
};

static void shortlist_add(struct arena *arena, struct shortlist *shortlist,
                          const struct populations *populations)
{
    if (!populations)
        return;
    LIST_EACH(listed, *shortlist)
        if (*listed == populations)
            return;
    LIST_PUSH(arena, *shortlist, populations);
    shortlist->total += populations->count;
}

static struct shortlist shortest_list(struct census *census, const struct selector *selector,
                                      const struct strings *only_namespaces)
{
    SCOPED(buffer_release) struct buffer scratch = {0};
    struct arena *arena = census->outcome->arena;
    struct shortlist best = {0};

    if (!only_namespaces)
        shortlist_add(arena, &best, &census->all);
    else
        LIST_EACH(name, *only_namespaces)
            shortlist_add(arena, &best, map_get(&census->by_namespace, *name));
    LIST_EACH(requirement, selector->requirements) {
        struct shortlist other = {0};
        if (requirement->op != REQUIREMENT_IN)
            continue;
        LIST_EACH(value, requirement->values)
            shortlist_add(
                arena, &other,
                map_get(&census->by_label, label_key(&scratch, requirement->key, *value)));
        if (other.total < best.total)
            best = other;
    }
    return best;
}

struct populations census_select(struct census *census, const struct selector *selector,
                                 const struct strings *namespaces,
                                 const struct selector *namespace_selector)
{
    static const struct labels no_labels;
    struct populations selected = {0};
    struct shortlist shortlist =
        shortest_list(census, selector, namespace_selector->present ? NULL : namespaces);

    LIST_EACH(list, shortlist) {
        LIST_EACH(population, **list) {
            const struct pod_shape *shape = (*population)->shape;
            if (!strings_contain(namespaces, shape->namespace)) {
                const struct labels *labels = map_get(&census->namespaces, shape->namespace);
                if (!selector_matches(namespace_selector, labels ? labels : &no_labels))
                    continue;
            }
            if (selector_matches(selector, &shape->labels))
                LIST_PUSH(census->outcome->arena, selected, *population);
        }
    }
    return selected;
}

static struct tally *tally_of(struct census *census, struct topology *topology,
                              const struct presence *presence)
{
    uint32_t domain = topology->domain_of_host[presence->host];
    if (domain == NO_DOMAIN)
        return NULL;
    struct tally *tally = &topology->tallies.items[domain];
    if (!tally->touched)
        LIST_PUSH(census->outcome->arena, topology->touched, domain);
    tally->touched = true;
    return tally;
}

void census_count_match(struct census *census, struct topology *topology,
                        const struct presence *presence)
{
    struct tally *tally = tally_of(census, topology, presence);
    if (!tally)
        return;
    tally->matches_staying += presence->staying;
    tally->matches_terminating += presence->terminating;
    tally->matches_arriving += presence->arriving;
    tally->matches_awaited += presence->awaited;
    if (presence->arriving && !tally->arrival)
        tally->arrival = presence;
}

void census_count_carrier(struct census *census, struct topology *topology,
                          const struct presence *presence, bool also_matches)
{
    struct tally *tally = tally_of(census, topology, presence);
    if (!tally)
        return;
    tally->carriers_present += presence->staying + presence->terminating;
    tally->carriers_arriving += presence->arriving;
    tally->both_arriving += also_matches ? presence->arriving : 0;
    if (presence->arriving)
        tally->arrival = presence;
}
