#include "cli/report/drawings.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cli/report/page.h"
#include "cli/report/report.h"

enum {
    MAX_BOXES = 250
};

/* In the drawings' own units, about a pixel each. */
static const double WIDTH = 1000;
static const double CHART_HEIGHT = 230;
static const double CHART_LEFT = 80;
static const double CHART_TOP = 14;
static const double CHART_BOTTOM = 186;

static double cpus_of(const struct doc *node)
{
    return MAX(number_at(node, "allocatable.cpuMilli"), 250);
}

struct fleet_scale fleet_scale_for(const struct doc *nodes_before, const struct doc *nodes_after)
{
    const struct doc *fleets[] = {nodes_before, nodes_after};
    double most_cpus = 1;
    double largest = 1;
    size_t most_nodes = 1;

    for (size_t i = 0; i < ARRAY_COUNT(fleets); i++) {
        double cpus = 0;
        DOC_EACH(node, fleets[i]) {
            cpus += cpus_of(node);
            largest = MAX(largest, cpus_of(node));
        }
        most_cpus = MAX(most_cpus, cpus);
        most_nodes = MAX(most_nodes, doc_count(fleets[i]));
    }
    /* Rows grow as the square root of the nodes, so boxes keep their proportions as they shrink. A
     * row is seldom filled to its end, hence the tenth left over. */
    double rows = ceil(sqrt((double)MIN(most_nodes, MAX_BOXES)) / 2.2);
    return (struct fleet_scale){
        .width_per_cpu_milli = MIN(rows * WIDTH * 0.9 / most_cpus, WIDTH / largest),
        .row_height = MAX(12, MIN(56, 190 / rows)),
        .nodes_per_box = (most_nodes + MAX_BOXES - 1) / MAX_BOXES,
    };
}

static int largest_first(const void *left, const void *right)
{
    const struct doc *a = *(const struct doc *const *)left;
    const struct doc *b = *(const struct doc *const *)right;
    int order = COMPARE(cpus_of(b), cpus_of(a));

    return order ? order : COMPARE(number_at(b, "used.cpuMilli"), number_at(a, "used.cpuMilli"));
}

struct box {
    double x, y, width, height;
};

static void draw_box(struct buffer *out, const char *class, struct box box)
{
    buffer_printf(out, "<path class=\"%s\" d=\"M%.1f %.1fh%.1fv%.1fh-%.1fz\"/>", class, box.x,
                  box.y, box.width, box.height, box.width);
}

/* Nodes of one size that share a box. */
struct bundle {
    const struct doc *first;
    struct node_totals use;
    double width;
};

static struct bundle take_bundle(const struct doc_list *sorted, size_t *next,
                                 const struct fleet_scale *scale)
{
    struct bundle bundle = {.first = sorted->items[*next]};
    double width = cpus_of(bundle.first) * scale->width_per_cpu_milli;

    do {
        node_totals_add(&bundle.use, sorted->items[(*next)++]);
        bundle.width += width;
    } while (*next < sorted->count && (size_t)bundle.use.nodes < scale->nodes_per_box &&
             cpus_of(sorted->items[*next]) == cpus_of(bundle.first) &&
             bundle.width + width <= WIDTH);
    return bundle;
}

static void draw_bundle(struct buffer *out, const struct bundle *bundle, struct box box,
                        bool labelled)
{
    const double label_height = labelled ? 17 : 0;
    const char *type = text_or(doc_text_at(bundle->first, "instanceType"), "unknown type");
    const struct node_totals *use = &bundle->use;
    double cpu = percent_of(use->cpu_used, use->cpu_allocatable);
    double memory = percent_of(use->memory_used, use->memory_allocatable);

    buffer_append_text(out, "<g><title>");
    page_text(out, doc_text_at(bundle->first, "name"));
    buffer_append_text(out, ", ");
    page_text(out, type);
    if (use->nodes > 1)
        buffer_printf(out, ", and %lld more of its size", (long long)use->nodes - 1);
    buffer_printf(out, ": %lld pods, CPU %.0f%%, memory %.0f%%, $%.4f an hour</title>",
                  (long long)use->pods, cpu, memory, use->price_per_hour);

    box.height -= label_height;
    double half = box.height / 2;
    draw_box(out, "f", box);
    draw_box(out, "c", (struct box){box.x, box.y, box.width * MIN(cpu, 100) / 100, half});
    draw_box(out, "m", (struct box){box.x, box.y + half, box.width * MIN(memory, 100) / 100, half});
    if (labelled && box.width > 7.0 * (double)strlen(type)) {
        buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\">", box.x, box.y + box.height + 13);
        page_text(out, type);
        buffer_append_text(out, "</text>");
    }
    buffer_append_text(out, "</g>\n");
}

void draw_fleet(struct buffer *out, const struct doc *nodes, const struct fleet_scale *scale)
{
    SCOPED(arena_release) struct arena scratch = {0};
    SCOPED(buffer_release) struct buffer shapes = {0};
    struct doc_list sorted = {0};
    const double gap = scale->row_height / 10;
    double x = 0;
    double y = 0;

    DOC_EACH(node, nodes)
        LIST_PUSH(&scratch, sorted, node);
    LIST_SORT(sorted, largest_first);
    for (size_t next = 0; next < sorted.count;) {
        struct bundle bundle = take_bundle(&sorted, &next, scale);
        double width = bundle.width;
        if (x > 0 && x + width > WIDTH) {
            x = 0;
            y += scale->row_height;
        }
        draw_bundle(&shapes, &bundle,
                    (struct box){x, y, width - MIN(gap, width / 5), scale->row_height - gap},
                    scale->row_height > 45);
        x += width;
    }
    buffer_printf(out,
                  "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%zu nodes to scale\">"
                  "<style>.f{fill:var(--free)}.c{fill:var(--cpu)}.m{fill:var(--memory)}</style>\n"
                  "%s</svg>\n",
                  WIDTH, y + scale->row_height, sorted.count, buffer_text(&shapes));
}

/* 1, 2 or 5 times a power of ten, at least 1, that cuts `range` into about four. */
static double tick_step(double range)
{
    double rough = MAX(range / 4, 1);
    double power = pow(10, floor(log10(rough)));

    return power * (rough / power > 5 ? 10 : rough / power > 2 ? 5 : rough / power > 1 ? 2 : 1);
}

struct axis {
    double step;
    int ticks; /* after the one at 0 */
    double from, to;
};

static struct axis make_axis(double range, double from, double to)
{
    double step = tick_step(range);
    return (struct axis){step, (int)MAX(1, ceil(range / step)), from, to};
}

static double place(const struct axis *axis, double value)
{
    return axis->from + (axis->to - axis->from) * value / (axis->step * axis->ticks);
}

static void draw_axes(struct buffer *out, const struct axis *x, const struct axis *y)
{
    SCOPED(arena_release) struct arena scratch = {0};

    for (int i = 0; i <= y->ticks; i++) {
        double at = place(y, i * y->step);
        buffer_printf(out,
                      "<path d=\"M%.0f %.1fH%.0f\" stroke=\"var(--line)\"/>"
                      "<text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">$%s</text>\n",
                      x->from, at, x->to, x->from - 8, at + 4,
                      figure_count(&scratch, llround(i * y->step)));
    }
    for (int i = 0; i <= x->ticks; i++)
        buffer_printf(out, "<text x=\"%.1f\" y=\"%.0f\" text-anchor=\"middle\">%s</text>\n",
                      place(x, i * x->step), y->from + 18,
                      figure_count(&scratch, llround(i * x->step)));
    buffer_printf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">pods moved</text>\n",
                  (x->from + x->to) / 2, y->from + 38);
}

void draw_saving_curve(struct buffer *out, const struct doc *report)
{
    const struct doc *steps = doc_get(report, "replacements");
    double moved = 0;
    double saved = 0;

    DOC_EACH(step, steps) {
        moved += (double)doc_count(doc_get(step, "moves"));
        saved += number_at(step, "savingPerHour") * HOURS_PER_MONTH;
    }
    struct axis x = make_axis(moved, CHART_LEFT, WIDTH - 30);
    struct axis y = make_axis(saved, CHART_BOTTOM, CHART_TOP);
    buffer_printf(out,
                  "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" "
                  "aria-label=\"Saving a month against pods moved\">\n",
                  WIDTH, CHART_HEIGHT);
    draw_axes(out, &x, &y);
    buffer_printf(out,
                  "<path fill=\"none\" stroke=\"var(--good)\" stroke-width=\"2.5\" d=\"M%.0f %.0f",
                  x.from, y.from);
    moved = saved = 0;
    DOC_EACH(step, steps) { /* a step saves nothing until its last pod has moved */
        moved += (double)doc_count(doc_get(step, "moves"));
        saved += number_at(step, "savingPerHour") * HOURS_PER_MONTH;
        buffer_printf(out, "H%.1fV%.1f", place(&x, moved), place(&y, MAX(saved, 0)));
    }
    buffer_append_text(out, "\"/></svg>\n");
}
