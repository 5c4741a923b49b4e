#include "solver/proposal.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "model/marks.h"
#include "model/names.h"
#include "solver/overrides.h"
#include "view/view.h"

#define MOST_REFUSALS 500
#define SUFFIX_LENGTH 8
/* A claim's name is also the value of a taint, which may have 63 characters. */
#define MOST_PREFIX_LENGTH (63 - 1 - SUFFIX_LENGTH)

struct writer {
    struct arena *arena;
    const struct supply *supply;
    uint64_t nonce;
    struct plan_proposal proposal;
    uint32_t *offer_numbers; /* for each option, its index in proposal.offers plus 1, or 0 */
};

static struct doc *resources_doc(struct arena *arena, const struct resources *resources)
{
    struct doc *doc = doc_new(arena, DOC_OBJECT);

    LIST_EACH(resource, *resources)
        doc_put_text(arena, doc, resource->name,
                     arena_printf(arena, "%" PRId64 "%s", resource->amount,
                                  text_equal(resource->name, RESOURCE_CPU) ? "m" : ""));
    return doc;
}

static struct doc *labels_doc(struct arena *arena, const struct labels *labels)
{
    const struct labels flat = labels_flatten(arena, labels);
    struct doc *doc = doc_new(arena, DOC_OBJECT);

    LIST_EACH(label, flat)
        doc_put_text(arena, doc, label->key, label->value);
    return doc;
}

static uint32_t offer_index(struct writer *self, const struct launch_option *option)
{
    uint32_t *number = &self->offer_numbers[option - self->supply->options.items];

    if (*number == 0) {
        LIST_PUSH(self->arena, self->proposal.offers,
                  (struct plan_offer){
                      .instance_type = option->machine->type_name,
                      .zone = option->zone,
                      .capacity_type = option->capacity_type,
                      .price_microusd_per_hour = option->charge.price_microusd_per_hour,
                      .labels = labels_doc(self->arena, &option->labels),
                      .capacity = resources_doc(self->arena, &option->machine->capacity),
                      .allocatable = resources_doc(self->arena, &option->machine->allocatable),
                  });
        *number = (uint32_t)self->proposal.offers.count;
    }
    return *number - 1;
}

static const char *claim_name(struct writer *self, const char *pool_name)
{
    /* Kubernetes's own alphabet for generated names: it spells no words. */
    static const char alphabet[] = "bcdfghjklmnpqrstvwxz2456789";
    uint64_t bits = self->nonce = hash_number(self->nonce, 1);
    size_t length = strnlen(pool_name, MOST_PREFIX_LENGTH);
    char suffix[SUFFIX_LENGTH + 1] = {0};

    for (size_t i = 0; i < SUFFIX_LENGTH; i++, bits /= sizeof alphabet - 1)
        suffix[i] = alphabet[bits % (sizeof alphabet - 1)];
    while (length > 0 && pool_name[length - 1] == '.')
        length--;
    return arena_printf(self->arena, "%.*s-%s", (int)length, pool_name, suffix);
}

static const char *promise_of(struct arena *arena, const struct pod_list *pods)
{
    struct promises promises = {0};

    LIST_EACH(pod, *pods)
        promises_add(arena, &promises, view_shape_of((*pod)->record->shape)->key, 1);
    return promises_format(arena, &promises);
}

static struct plan_launch launch_of(struct writer *self, const struct plan_node *node)
{
    const struct overrides overrides = overrides_choose(self->arena, self->supply, node);
    struct plan_launch launch = {
        .name = claim_name(self, node->option->machine->pool_name),
        .pool = node->option->machine->pool_name,
        .promised = promise_of(self->arena, &node->pods),
        .requests = resources_doc(self->arena, &node->used),
        .min_offers = (uint32_t)overrides.required_count,
        .on_demand_price_microusd_per_hour = overrides.on_demand_price_microusd_per_hour,
    };

    LIST_EACH(option, overrides.options)
        LIST_PUSH(self->arena, launch.offers, offer_index(self, *option));
    return launch;
}

/* Pods meant for a node that is open to all need no promise: the scheduler binds them at once. */
static bool needs_hold(const struct plan_node *node)
{
    const struct claim_record *claim = node->existing->claim;

    return claim && node->pods.count > node->staying_count &&
           (node->existing->state == NODE_BOOTING ||
            labels_get(&claim->meta.annotations, MARK_PROMISED));
}

struct plan_proposal proposal_from_plan(struct arena *arena, const struct plan *plan,
                                        const struct supply *supply, uint64_t nonce)
{
    struct writer self = {
        .arena = arena,
        .supply = supply,
        .nonce = nonce,
        .proposal.id = arena_printf(arena, "%016" PRIx64, nonce),
        .offer_numbers = ARENA_NEW(arena, uint32_t, supply->options.count),
    };

    LIST_EACH(node, plan->nodes) {
        if (!node->existing)
            LIST_PUSH(arena, self.proposal.launches, launch_of(&self, node));
        else if (needs_hold(node))
            LIST_PUSH(arena, self.proposal.holds,
                      (struct plan_hold){node->existing->claim->meta.name,
                                         promise_of(arena, &node->pods)});
    }
    return self.proposal;
}

struct plan_report report_from_plan(struct arena *arena, const struct plan *plan)
{
    struct plan_report report = {0};

    LIST_EACH(refusal, plan->unschedulable) {
        const struct pod *pod = refusal->pod;

        if (pod->record->uid && report.refused_count++ < MOST_REFUSALS)
            LIST_PUSH(arena, report.refusals,
                      (struct plan_refused_pod){pod->shape->namespace, pod->record->name,
                                                pod->record->uid, refusal->reason});
    }
    return report;
}
