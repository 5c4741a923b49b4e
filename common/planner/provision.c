#include "planner/provision.h"

#include <string.h>

#include "base/memory.h"
#include "planner/problem/preferences.h"
#include "planner/search/guide.h"

static bool open_domains_in_use(struct provision *provision)
{
    struct problem *problem = &provision->problem;
    bool *seen = ARENA_NEW(&provision->arena, bool, (size_t)problem->site_count);
    bool opened = false;

    LIST_EACH(bin, provision->solution.packing.bins) {
        int32_t site = bin_host(problem, bin)->site;
        opened |= !seen[site] && problem_open_domains(problem, site);
        seen[site] = true;
    }
    return opened;
}

static void plan_once(struct provision *provision, const struct problem_request *request,
                      struct effort *effort)
{

    problem_compile(&provision->arena, request, &provision->problem);
    guide_estimate(&provision->arena, &provision->problem, effort, &provision->guide);
    provision->search = (struct search){
        .problem = &provision->problem,
        .guide = &provision->guide,
        .kernels = kernels_fastest(),
        .effort = effort,
        .random = {effort->settings->seed},
    };
    solution_build_first(&provision->solution, &provision->search);
    /* A node bought for one pod can put a new domain into the count of another pod's spread. */
    while (open_domains_in_use(provision)) {
        solution_release(&provision->solution);
        solution_build_first(&provision->solution, &provision->search);
    }
    problem_close_other_domains(&provision->problem);
}

/* Has each refused pod give up one more preference. False when none has any left. */
static bool relax(struct provision *provision)
{
    const struct problem *problem = &provision->problem;
    bool relaxed = false;

    LIST_EACH(lot, provision->solution.packing.refused) {
        const struct indexes *pending = &problem->classes.items[lot->class].pending;
        int32_t left = lot->count;
        for (size_t i = pending->count; i-- > 0 && left > 0;) {
            uint8_t *relaxation = &provision->relaxation[pending->items[i]];
            if (*relaxation <=
                    preferences_count(problem->cluster->pods.items[pending->items[i]]->shape) &&
                *relaxation < RELAXED_FULLY) {
                ++*relaxation;
                left--;
                relaxed = true;
            }
        }
    }
    return relaxed;
}

void provision_begin(struct provision *provision, const struct cluster *cluster,
                     const struct supply *supply, struct effort *effort)
{
    /* Relaxed pods can displace others, round after round. After this many, all preferences go. */
    enum {
        ROUNDS_MAX = 24
    };

    *provision = (struct provision){.relaxation = HEAP_NEW(uint8_t, cluster->pods.count)};
    const struct problem_request request = {cluster, supply, effort->settings,
                                            provision->relaxation, false};

    plan_once(provision, &request, effort);
    for (int round = 0;
         round <= ROUNDS_MAX && provision->problem.has_preferences && relax(provision); round++) {
        if (round == ROUNDS_MAX)
            memset(provision->relaxation, RELAXED_FULLY, cluster->pods.count);
        solution_release(&provision->solution);
        arena_release(&provision->arena);
        plan_once(provision, &request, effort);
    }
}

void provision_release(struct provision *provision)
{
    solution_release(&provision->solution);
    arena_release(&provision->arena);
    free(provision->relaxation);
}
