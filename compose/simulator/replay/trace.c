#include "simulator/replay/trace.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "document/csv.h"

/* Far above any real figure, and low enough that no product overflows. */
#define LARGEST_FIGURE 1e9

struct reading {
    struct arena *arena;
    struct csv csv;
    struct trace *trace;
    struct map series; /* what a reader remembers of each pool */
    int64_t first_unix_ms;
};

static bool cell(const struct reading *reading, const char *column, const char **text,
                 struct error *err)
{
    *text = csv_cell(&reading->csv, csv_column(&reading->csv, column));
    return **text || error_set(err, ERROR_INVALID, "%s is missing", column);
}

static bool figure(const struct reading *reading, const char *column, double *value,
                   struct error *err)
{
    const char *text;
    if (!cell(reading, column, &text, err))
        return false;
    return (csv_number(text, value) && *value >= 0 && *value <= LARGEST_FIGURE) ||
           error_set(err, ERROR_INVALID, "%s: \"%.40s\" is not a number from 0 to %.0f", column,
                     text, LARGEST_FIGURE);
}

static bool read_rows(struct arena *arena, const char *text, const char *key_column,
                      bool (*read_row)(struct reading *, struct error *), struct trace *trace,
                      struct error *err)
{
    struct reading reading = {.arena = arena, .trace = trace};
    bool ok = csv_open(arena, text, key_column, &reading.csv, err);
    while (ok && (ok = csv_next(&reading.csv, err)) && reading.csv.cells.count)
        ok = read_row(&reading, err) || error_wrap(err, "line %zu", reading.csv.line);
    map_release(&reading.series);
    return ok;
}

/* Every item starts with its time. */
static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static bool read_pod(struct reading *reading, struct error *err)
{
    const char *app;
    double start, end, cpu, memory, gpus = 0;
    if (!figure(reading, "start_s", &start, err) || !figure(reading, "end_s", &end, err) ||
        !cell(reading, "app", &app, err) || !figure(reading, "cpu_milli", &cpu, err) ||
        !figure(reading, "memory_mib", &memory, err) ||
        (csv_column(&reading->csv, "gpus") >= 0 && !figure(reading, "gpus", &gpus, err)))
        return false;
    if (end < start)
        return error_set(err, ERROR_INVALID, "end_s is before start_s");
    LIST_PUSH(reading->arena, reading->trace->pods,
              (struct trace_pod){(int64_t)(start * SECOND_MS), (int64_t)(end * SECOND_MS), app,
                                 (int64_t)cpu, (int64_t)memory, (int64_t)gpus});
    return true;
}

bool trace_read_pods(struct arena *arena, const char *text, struct trace *trace, struct error *err)
{
    if (!read_rows(arena, text, "start_s", read_pod, trace, err))
        return false;
    LIST_SORT(trace->pods, compare_times);
    return trace->pods.count > 0 || error_set(err, ERROR_INVALID, "it has no pods");
}

struct series {
    size_t number;
    double value; /* the first price, or the latest count */
};

static struct series *series_of(struct reading *reading, const char *key, double first_value)
{
    struct series *series = map_get(&reading->series, key);
    if (!series) {
        series = ARENA_NEW(reading->arena, struct series, 1);
        *series = (struct series){reading->series.count, first_value};
        map_put(&reading->series, key, series);
    }
    return series;
}

static bool read_price(struct reading *reading, struct error *err)
{
    const char *time;
    struct price_move move;
    double price;
    if (!cell(reading, "timestamp", &time, err) ||
        !cell(reading, "instance_type", &move.instance_type, err) ||
        !cell(reading, "zone", &move.zone, err) || !figure(reading, "price_per_hour", &price, err))
        return false;
    if (!timestamp_parse(time, &move.at_ms) || price == 0)
        return error_set(err, ERROR_INVALID, "it needs an RFC 3339 timestamp and a price above 0");
    if (!reading->first_unix_ms)
        reading->first_unix_ms = move.at_ms;
    move.at_ms -= reading->first_unix_ms;
    const char *key = arena_printf(reading->arena, "%s %s", move.instance_type, move.zone);
    move.factor = price / series_of(reading, key, price)->value;
    LIST_PUSH(reading->arena, reading->trace->price_moves, move);
    return true;
}

bool trace_read_prices(struct arena *arena, const char *text, struct trace *trace,
                       struct error *err)
{
    if (!read_rows(arena, text, "price_per_hour", read_price, trace, err))
        return false;
    LIST_SORT(trace->price_moves, compare_times);
    return true;
}

static bool read_interval(struct reading *reading, struct error *err)
{
    const char *probe, *zone;
    double start, running;
    if (!cell(reading, "trace", &probe, err) || !cell(reading, "zone", &zone, err) ||
        !figure(reading, "start_offset_s", &start, err) ||
        !figure(reading, "instances_running", &running, err))
        return false;
    struct series *series =
        series_of(reading, arena_printf(reading->arena, "%s %s", probe, zone), running);
    if (running < series->value)
        LIST_PUSH(reading->arena, reading->trace->preemptions,
                  (struct preemption){(int64_t)(start * SECOND_MS), series->number,
                                      1 - running / series->value});
    series->value = running;
    return true;
}

bool trace_read_preemptions(struct arena *arena, const char *text, struct trace *trace,
                            struct error *err)
{
    if (!read_rows(arena, text, "instances_running", read_interval, trace, err))
        return false;
    LIST_SORT(trace->preemptions, compare_times);
    return true;
}
