#include "planner/funnel.h"

#include "planner/outcome/narrowing.h"

void funnel_explain(struct arena *arena, const struct cluster *cluster, const struct supply *supply,
                    const struct pod *pod, struct funnel *funnel)
{
    SCOPED(arena_release) struct arena scratch = {0};
    const struct plan_settings settings = {.ignore_preferences = true};
    struct pod pending = {.name = pod->name, .shape = pod->shape, .volumes = pod->volumes};
    const struct pod *only = &pending;
    struct cluster alone = *cluster;
    struct problem problem;

    alone.pods.items = &only;
    alone.pods.count = 1;
    problem_compile(
        &scratch,
        &(struct problem_request){.cluster = &alone, .supply = supply, .settings = &settings},
        &problem);
    if (problem.unplannable.count > 0) {
        *funnel =
            (struct funnel){.option_count = supply->options.count,
                            .dead_end = arena_strdup(arena, problem.unplannable.items[0].reason)};
        return;
    }
    narrowing_trace(arena, &problem, problem.class_of_pod[0], funnel);
}
