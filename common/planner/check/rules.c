#include "planner/check/rules.h"

#include <string.h>

void rule_spell(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

static void spell_number(struct buffer *out, int64_t number)
{
    buffer_append(out, &number, sizeof number);
}

static void spell_strings(struct buffer *out, const struct strings *strings)
{
    spell_number(out, (int64_t)strings->count);
    LIST_EACH(text, *strings)
        rule_spell(out, *text);
}

void rule_spell_requirements(struct buffer *out, const struct requirements *requirements)
{
    spell_number(out, (int64_t)requirements->count);
    LIST_EACH(requirement, *requirements) {
        rule_spell(out, requirement->key);
        spell_number(out, requirement->op);
        spell_number(out, requirement->number);
        spell_strings(out, &requirement->values);
    }
}

static void spell_selector(struct buffer *out, const struct selector *selector)
{
    buffer_append_char(out, selector->present ? '+' : '-');
    rule_spell_requirements(out, &selector->requirements);
}

static void spell_term(struct buffer *out, const struct affinity_term *term)
{
    rule_spell(out, term->topology_key);
    spell_selector(out, &term->selector);
    spell_selector(out, &term->namespace_selector);
    spell_strings(out, &term->namespaces);
}

static void spell_rule(struct buffer *out, const struct rule *rule, const struct pod_shape *carrier)
{
    if (rule->term) {
        buffer_append_char(out, rule->anti ? 'x' : 'a');
        spell_term(out, rule->term);
        LIST_EACH(term, carrier->affinity)
            if (!rule->anti && term->weight == 0)
                spell_term(out, term);
        return;
    }
    buffer_append_char(out, 's');
    rule_spell(out, rule->spread->topology_key);
    rule_spell(out, carrier->namespace);
    spell_selector(out, &rule->spread->selector);
    spell_number(out, rule->spread->max_skew);
    spell_number(out, rule->spread->min_domains);
    spell_number(out, rule->spread->honor_node_affinity * 2 + rule->spread->honor_taints);
}

struct rulebook {
    struct arena *arena;
    struct map rules; /* spelling -> struct rule */
    struct map viewpoints;
    struct buffer spelling;
};

static void rulebook_release(struct rulebook *book)
{
    map_release(&book->rules);
    map_release(&book->viewpoints);
    buffer_release(&book->spelling);
}

static void enter(struct rulebook *book, const struct population *carrier, struct rule rule)
{
    buffer_clear(&book->spelling);
    spell_rule(&book->spelling, &rule, carrier->shape);
    struct map_entry *entry = map_ensure(&book->rules, book->spelling.data, book->spelling.length);
    if (!entry->value)
        entry->value = arena_copy(book->arena, &rule, sizeof rule);
    struct populations *carriers = &((struct rule *)entry->value)->carriers;
    if (carriers->count == 0 || LIST_LAST(*carriers) != carrier)
        LIST_PUSH(book->arena, *carriers, carrier);
}

static void enter_rules_of(struct rulebook *book, const struct population *carrier)
{
    LIST_EACH(term, carrier->shape->affinity)
        if (term->weight == 0)
            enter(book, carrier, (struct rule){term->topology_key, .term = term});
    LIST_EACH(term, carrier->shape->anti_affinity)
        if (term->weight == 0)
            enter(book, carrier, (struct rule){term->topology_key, .term = term, .anti = true});
    LIST_EACH(spread, carrier->shape->spreads)
        if (spread->required)
            enter(book, carrier, (struct rule){spread->topology_key, .spread = spread});
}

struct topology *rule_tally(struct census *census, const struct rule *rule,
                            bool (*counts)(void *context, uint32_t host), void *context)
{
    struct topology *topology = census_topology(census, rule->topology_key);

    LIST_EACH(match, rule->matches)
        LIST_EACH(presence, (*match)->presences)
            if (!counts || counts(context, presence->host))
                census_count_match(census, topology, presence);
    LIST_EACH(carrier, rule->carriers) {
        bool matches = rule->is_match[(*carrier)->index];
        LIST_EACH(presence, (*carrier)->presences)
            if (!counts || counts(context, presence->host))
                census_count_carrier(census, topology, presence, matches);
    }
    return topology;
}

bool rule_check_key(const struct outcome *outcome, const struct rule *rule,
                    const struct topology *topology, struct error *err)
{
    LIST_EACH(carrier, rule->carriers)
        LIST_EACH(presence, (*carrier)->presences)
            if (presence->arriving && topology->domain_of_host[presence->host] == NO_DOMAIN)
                return POD_FAULT(err, presence->example, &outcome->hosts[presence->host],
                                 "the node lacks the topology key %s", topology->key);
    return true;
}

static bool domain_fault(const struct outcome *outcome, const struct topology *topology,
                         uint32_t domain, const char *what, struct error *err)
{
    const struct presence *arrival = topology->tallies.items[domain].arrival;
    return POD_FAULT(err, arrival->example, &outcome->hosts[arrival->host], "%s in %s=%s", what,
                     topology->key, topology->domains.items[domain].value);
}

/* No domain may hold a carrier and another pod that matches, unless both were there already. */
static bool check_anti_affinity(struct census *census, const struct rule *rule, struct error *err)
{
    const struct topology *topology = rule_tally(census, rule, NULL, NULL);
    LIST_EACH(index, topology->touched) {
        const struct tally *tally = &topology->tallies.items[*index];
        int64_t matches =
            tally->matches_staying + tally->matches_terminating + tally->matches_arriving;
        int64_t pairs = tally->carriers_arriving * matches - tally->both_arriving +
                        (int64_t)tally->carriers_present * tally->matches_arriving;
        if (pairs > 0)
            return domain_fault(census->outcome, topology, *index, "anti-affinity is broken", err);
    }
    return true;
}

/* A domain needs a match that can be there first. The first pod of a group that matches itself
 * is exempt, so such a group may open one domain. */
static bool check_affinity(struct census *census, const struct rule *rule, struct error *err)
{
    const struct topology *topology = rule_tally(census, rule, NULL, NULL);
    bool may_open = true;

    LIST_EACH(index, topology->touched)
        may_open &= topology->tallies.items[*index].matches_staying == 0;
    LIST_EACH(index, topology->touched) {
        const struct tally *tally = &topology->tallies.items[*index];
        int64_t anchors = tally->matches_staying + tally->matches_terminating +
                          tally->matches_awaited + tally->matches_arriving - tally->both_arriving;
        if (tally->carriers_arriving == 0 || anchors > 0)
            continue;
        if (!may_open || tally->both_arriving == 0)
            return domain_fault(census->outcome, topology, *index, "its affinity finds no pod",
                                err);
        may_open = false;
    }
    return rule_check_key(census->outcome, rule, topology, err);
}

static struct populations select_by_term(struct census *census, const struct affinity_term *term)
{
    return census_select(census, &term->selector, &term->namespaces, &term->namespace_selector);
}

static void mark(const struct populations *populations, bool *marks, bool value)
{
    LIST_EACH(population, *populations)
        marks[(*population)->index] = value;
}

/* As in kube-scheduler, a pod counts for one required affinity term only if it matches them all. */
static struct populations select_by_affinity(struct census *census, const struct rule *rule,
                                             bool *marks)
{
    struct populations common = select_by_term(census, rule->term);

    LIST_EACH(term, rule->carriers.items[0]->shape->affinity) {
        if (term == rule->term || term->weight != 0)
            continue;
        struct populations others = select_by_term(census, term);
        size_t kept = 0;
        mark(&others, marks, true);
        LIST_EACH(population, common)
            if (marks[(*population)->index])
                common.items[kept++] = *population;
        common.count = kept;
        mark(&others, marks, false);
    }
    return common;
}

/* `marks` is all false before and after. */
static struct populations find_matches(struct census *census, const struct rule *rule, bool *marks)
{
    if (rule->term)
        return rule->anti ? select_by_term(census, rule->term)
                          : select_by_affinity(census, rule, marks);
    const char *own = rule->carriers.items[0]->shape->namespace;
    return census_select(census, &rule->spread->selector,
                         &(struct strings){.items = &own, .count = 1}, &(struct selector){0});
}

bool outcome_check_topology(const struct outcome *outcome, struct error *err)
{
    SCOPED(rulebook_release) struct rulebook book = {.arena = outcome->arena};
    SCOPED(census_release) struct census census = {0};
    bool *is_match = ARENA_NEW(outcome->arena, bool, outcome->populations.count);

    LIST_EACH(population, outcome->populations)
        enter_rules_of(&book, population);
    if (book.rules.count > 0)
        census_init(&census, outcome);
    MAP_EACH(entry, &book.rules) {
        struct rule *rule = entry->value;
        rule->matches = find_matches(&census, rule, is_match);
        rule->is_match = is_match;
        mark(&rule->matches, is_match, true);
        bool holds = rule->spread ? rule_check_spread(&census, &book.viewpoints, rule, err)
                     : rule->anti ? check_anti_affinity(&census, rule, err)
                                  : check_affinity(&census, rule, err);
        if (!holds)
            return false;
        mark(&rule->matches, is_match, false);
    }
    return true;
}
