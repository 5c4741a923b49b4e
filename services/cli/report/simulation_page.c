/* A replay's report as a page, with its cost over time. */
#include <math.h>

#include "cli/report/figures.h"
#include "cli/report/page.h"
#include "cli/report/simulation.h"

enum {
    WIDTH = 960,
    HEIGHT = 260,
    LEFT = 70,
    RIGHT = 20,
    TOP = 30,
    BOTTOM = 28,
    STEPS = 4
};

struct series {
    const char *key; /* in a sample */
    const char *name;
    const char *colour;
    const char *dashes;
};

struct chart {
    struct arena *arena;
    const struct doc *samples;
    double hours;
    double top; /* the value at the upper edge */
};

/* The least of 1, 2 and 5 times a power of ten that reaches the value. */
static double round_step(double value)
{
    double power = pow(10, floor(log10(value)));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static double x_of(const struct chart *chart, double hour)
{
    return LEFT + (WIDTH - LEFT - RIGHT) * hour / chart->hours;
}

static double y_of(const struct chart *chart, double value)
{
    return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * value / chart->top;
}

static void draw_label(struct buffer *out, double x, double y, const char *anchor, const char *text)
{
    buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    page_text(out, text);
    buffer_append_text(out, "</text>");
}

static void draw_axes(struct buffer *out, const struct chart *chart, const char *unit)
{
    for (int step = 0; step <= STEPS; step++) {
        double value = chart->top * step / STEPS, y = y_of(chart, value);
        buffer_printf(out, "<path d=\"M%d %.1fH%d\" stroke=\"var(--line)\"/>", LEFT, y,
                      WIDTH - RIGHT);
        draw_label(out, LEFT - 8, y + 4, "end", arena_printf(chart->arena, "%s%g", unit, value));
    }
    bool days = chart->hours > 72;
    double length = days ? chart->hours / 24 : chart->hours, stride = round_step(length / 10);
    for (int step = 0; step * stride <= length; step++)
        draw_label(out, x_of(chart, step * stride * (days ? 24 : 1)), HEIGHT - 8, "middle",
                   arena_printf(chart->arena, "%g %s", step * stride, days ? "d" : "h"));
}

static void draw_series(struct buffer *out, const struct chart *chart, const struct series *series)
{
    buffer_printf(out,
                  "<polyline fill=\"none\" stroke=\"var(%s)\" stroke-width=\"1.6\" "
                  "stroke-dasharray=\"%s\" stroke-linejoin=\"round\" points=\"",
                  series->colour, series->dashes);
    double y = 0;
    DOC_EACH(sample, chart->samples) {
        y = y_of(chart, number_at(sample, series->key));
        if (sample == doc_first(chart->samples))
            buffer_printf(out, "%d,%.1f ", LEFT, y);
        buffer_printf(out, "%.1f,%.1f ", x_of(chart, number_at(sample, "hour")), y);
    }
    buffer_printf(out, "%d,%.1f\"/>", WIDTH - RIGHT, y);
}

/* `series` ends with a NULL key. */
static void draw_chart(struct buffer *out, struct arena *arena, const struct doc *report,
                       const char *title, const char *unit, const struct series *series)
{
    struct chart chart = {arena, doc_get(report, "samples"), number_at(report, "hours"), 0};
    DOC_EACH(sample, chart.samples)
        for (const struct series *each = series; each->key; each++)
            chart.top = MAX(chart.top, number_at(sample, each->key));
    if (chart.top <= 0 || chart.hours <= 0)
        return;
    chart.top = STEPS * round_step(chart.top / STEPS);

    page_element(out, "h2", NULL, title);
    buffer_printf(out, "<svg viewBox=\"0 0 %d %d\" width=\"100%%\" role=\"img\" aria-label=\"%s\">",
                  WIDTH, HEIGHT, title);
    draw_axes(out, &chart, unit);
    for (int i = 0; series[i].key; i++) {
        draw_series(out, &chart, &series[i]);
        buffer_printf(out, "<path d=\"M%d 10h20\" stroke=\"var(%s)\" stroke-width=\"3\"/>",
                      LEFT + 150 * i, series[i].colour);
        draw_label(out, LEFT + 150 * i + 26, 14, "start", series[i].name);
    }
    buffer_append_text(out, "</svg>\n");
}

static void put_card(struct buffer *out, struct arena *arena, const struct doc *report,
                     const char *label, const char *key, const char *remark)
{
    page_card(out, label, figure_dollars(arena, number_at(report, key)), remark, false);
}

void report_write_replay_page(struct buffer *out, const struct doc *report)
{
    static const struct series costs[] = {{"costPerHour", "Stowage", "--cpu", "none"},
                                          {"freshPlanPerHour", "A fresh plan", "--good", "none"},
                                          {"lowerBoundPerHour", "Lower bound", "--muted", "4 3"},
                                          {0}};
    static const struct series sizes[] = {
        {"pods", "Pods wanted", "--memory", "none"}, {"nodes", "Nodes", "--cpu", "none"}, {0}};
    SCOPED(arena_release) struct arena arena = {0};
    page_begin(out, "Stowage simulation");
    page_element(out, "h1", NULL,
                 arena_printf(&arena, "%.1f simulated hours", number_at(report, "hours")));
    buffer_append_text(out, "<div class=\"cards\">");
    put_card(out, &arena, report, "Bill", "bill", "at list price");
    put_card(out, &arena, report, "Fresh plans", "freshPlans", "if every pod could move for free");
    put_card(out, &arena, report, "Lower bound", "lowerBound", "no plan is cheaper at any sample");
    buffer_append_text(out, "</div>\n");
    draw_chart(out, &arena, report, "Cost per hour", "$", costs);
    draw_chart(out, &arena, report, "Pods and nodes", "", sizes);

    struct table table = {.arena = &arena, .alignment = "lr"};
    table_add_header(&table, "What|Figure|Remark");
    report_tabulate_replay(&table, report);
    page_element(out, "h2", NULL, "In figures");
    page_table(out, &table, NULL);
    page_end(out);
}
