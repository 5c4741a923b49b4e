/* Numbers the topology domains that rules refer to, and groups nodes and options into sites. */
#include <string.h>

#include "base/hash.h"
#include "planner/problem/compiler.h"

/* A topology, while it is still told by source. */
struct survey {
    struct topology *topology;
    int32_t *domain_of_source;
};

struct surveying {
    struct compiler *compiler;
    struct map by_request; /* key, admission and filter -> survey */
    struct map by_content; /* key and outcome -> survey */
    struct map eligibles;  /* survey and admission -> bool for each domain */
};

static int32_t number_of(struct map *numbers, const void *key, size_t length, struct arena *scratch)
{
    struct map_entry *entry = map_ensure(numbers, key, length);
    if (!entry->value) {
        int32_t number = (int32_t)numbers->count - 1;
        entry->value = arena_copy(scratch, &number, sizeof number);
    }
    return *(const int32_t *)entry->value;
}

static unsigned filter_of(const struct spread *spread)
{
    return !spread ? 0U
                   : (spread->honor_node_affinity ? ADMISSION_SELECTS : 0U) |
                         (spread->honor_taints ? ADMISSION_TOLERATES : 0U);
}

static struct survey *make_survey(struct surveying *surveying, const struct rule_origin *origin)
{
    struct compiler *compiler = surveying->compiler;
    const struct hosts *sources = &compiler->problem->sources;
    SCOPED(map_release) struct map domains = {0};
    int32_t *domain_of = ARENA_NEW(&compiler->scratch, int32_t, sources->count);
    unsigned filter = filter_of(origin->spread);

    for (size_t i = 0; i < sources->count; i++) {
        const char *value = labels_get(source_labels(&sources->items[i]), origin->key);
        if (filter && (origin->carrier->admission->of_source[i] & filter) != filter)
            value = NULL;
        domain_of[i] = value ? number_of(&domains, value, strlen(value), &compiler->scratch) : NONE;
    }

    uint64_t hash =
        hash_bytes(hash_text(0, origin->key), domain_of, sources->count * sizeof *domain_of);
    struct map_entry *entry = map_ensure(&surveying->by_content, &hash, sizeof hash);
    if (!entry->value) {
        struct topology topology = {.key = origin->key, .domain_count = (int32_t)domains.count};
        struct survey survey = {arena_copy(compiler->arena, &topology, sizeof topology), domain_of};
        entry->value = arena_copy(&compiler->scratch, &survey, sizeof survey);
    }
    return entry->value;
}

static const struct survey *survey_for(struct surveying *surveying,
                                       const struct rule_origin *origin)
{
    unsigned filter = filter_of(origin->spread);
    const uint64_t key[] = {hash_text(filter, origin->key),
                            filter ? origin->carrier->admission_hash : 0};
    struct map_entry *entry = map_ensure(&surveying->by_request, key, sizeof key);

    if (!entry->value)
        entry->value = make_survey(surveying, origin);
    return entry->value;
}

/* A domain counts if it has a node, or if a pool could launch one there for this very pod. */
static bool *eligible_domains(struct surveying *surveying, const struct survey *survey,
                              const struct admission *admission)
{
    const unsigned launchable = ADMISSION_SELECTS | ADMISSION_TOLERATES;
    struct compiler *compiler = surveying->compiler;
    const void *key[] = {survey, admission};
    struct map_entry *entry = map_ensure(&surveying->eligibles, key, sizeof key);

    if (entry->value)
        return entry->value;
    bool *eligible = ARENA_NEW(compiler->arena, bool, (size_t)survey->topology->domain_count);
    LIST_EACH(source, compiler->problem->sources) {
        int32_t domain = survey->domain_of_source[source->source];
        if (domain != NONE &&
            (source->node || (admission->of_source[source->source] & launchable) == launchable))
            eligible[domain] = true;
    }
    entry->value = eligible;
    return eligible;
}

static void locate_rule(struct surveying *surveying, struct rule *rule,
                        const struct rule_origin *origin)
{
    struct problem *problem = surveying->compiler->problem;

    if (rule->on_host) {
        /* An affinity on the hostname has one counter: its matching pods in the whole cluster. */
        rule->first_counter = rule->kind == RULE_TOGETHER ? problem->counter_count++ : NONE;
        return;
    }
    const struct survey *survey = survey_for(surveying, origin);
    rule->topology = survey->topology;
    rule->first_counter = problem->counter_count;
    problem->counter_count += rule->topology->domain_count;
    if (!origin->spread)
        return;

    int32_t eligible_count = 0;
    rule->eligible = eligible_domains(surveying, survey, origin->carrier->admission);
    for (int32_t domain = 0; domain < rule->topology->domain_count; domain++)
        eligible_count += rule->eligible[domain];
    rule->floor_is_zero = eligible_count < origin->spread->min_domains;
}

static void number_sites(struct surveying *surveying)
{
    struct compiler *compiler = surveying->compiler;
    struct problem *problem = compiler->problem;
    SCOPED(map_release) struct map sites = {0};

    LIST_EACH(source, problem->sources) {
        uint64_t hash = 0;
        MAP_EACH(entry, &surveying->by_content) {
            const struct survey *survey = entry->value;
            hash = hash_number(hash, (uint64_t)survey->domain_of_source[source->source]);
        }
        source->site = number_of(&sites, &hash, sizeof hash, &compiler->scratch);
    }
    problem->site_count = MAX((int32_t)sites.count, 1);

    MAP_EACH(entry, &surveying->by_content) {
        const struct survey *survey = entry->value;
        int32_t *domain_of_site = ARENA_NEW(compiler->arena, int32_t, (size_t)problem->site_count);
        domain_of_site[0] = NONE; /* in case there is no source at all */
        LIST_EACH(source, problem->sources)
            domain_of_site[source->site] = survey->domain_of_source[source->source];
        survey->topology->domain_of_site = domain_of_site;
    }
}

void compile_sites(struct compiler *compiler)
{
    struct surveying surveying = {.compiler = compiler};

    for (size_t i = 0; i < compiler->problem->rules.count; i++)
        locate_rule(&surveying, &compiler->problem->rules.items[i], &compiler->origins.items[i]);
    number_sites(&surveying);
    map_release(&surveying.by_request);
    map_release(&surveying.by_content);
    map_release(&surveying.eligibles);
}

static bool *uncounted_domain(const struct rule *rule, int32_t site)
{
    int32_t domain = rule->eligible ? rule->topology->domain_of_site[site] : NONE;
    return domain == NONE || rule->eligible[domain] ? NULL : &rule->eligible[domain];
}

bool problem_open_domains(struct problem *problem, int32_t site)
{
    bool opened = false;

    LIST_EACH(rule, problem->rules) {
        bool *eligible = uncounted_domain(rule, site);
        if (eligible)
            opened = *eligible = true;
    }
    return opened;
}

void problem_close_other_domains(struct problem *problem)
{
    for (int32_t site = 0; site < problem->site_count; site++) {
        bool closed = false;
        LIST_EACH(rule, problem->rules)
            closed |= uncounted_domain(rule, site) != NULL;
        for (int32_t host = 0; closed && host < problem->offering_count; host++)
            problem->hosts.items[host].closed |= problem->hosts.items[host].site == site;
    }
}
