#include "planner/problem/fingerprint.h"

uint64_t fingerprint_strings(uint64_t seed, const struct strings *strings)
{
    LIST_EACH(text, *strings)
        seed = hash_text(seed, *text);
    return hash_number(seed, strings->count);
}

uint64_t fingerprint_requirements(uint64_t seed, const struct requirements *requirements)
{
    uint64_t sum = 0; /* a sum, because their order means nothing */

    LIST_EACH(requirement, *requirements) {
        uint64_t hash = hash_text(requirement->op, requirement->key);
        hash = hash_number(hash, (uint64_t)requirement->number);
        sum += fingerprint_strings(hash, &requirement->values);
    }
    return hash_number(seed, sum);
}

uint64_t fingerprint_selector(uint64_t seed, const struct selector *selector)
{
    return fingerprint_requirements(hash_number(seed, selector->present), &selector->requirements);
}

static uint64_t fingerprint_terms(uint64_t seed, const struct node_terms *terms)
{
    LIST_EACH(term, *terms)
        seed = fingerprint_requirements(seed, term);
    return hash_number(seed, terms->count);
}

uint64_t fingerprint_node_rules(uint64_t seed, const struct pod_shape *shape)
{
    seed = fingerprint_requirements(seed, &shape->node_selector);
    seed = fingerprint_terms(seed, &shape->node_affinity);
    LIST_EACH(toleration, shape->tolerations) {
        seed = hash_text(hash_text(seed, toleration->key), toleration->value);
        seed = hash_number(seed, toleration->effect);
    }
    return seed;
}

uint64_t fingerprint_volume_topologies(uint64_t seed, const struct pod_volumes *volumes)
{
    if (!volumes)
        return seed;
    LIST_EACH(terms, volumes->topologies)
        seed = fingerprint_terms(seed, terms);
    return seed;
}

uint64_t fingerprint_volumes(uint64_t seed, const struct pod_volumes *volumes)
{
    if (!volumes)
        return seed;
    LIST_EACH(driver, volumes->attachments)
        seed = hash_number(hash_text(seed, driver->name), (uint64_t)driver->amount);
    return fingerprint_volume_topologies(seed, volumes);
}
