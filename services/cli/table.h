/* table.h - text for a terminal: aligned columns, and figures as people read them. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"

#define HOURS_PER_MONTH 730

#define COLOUR_BOLD "\033[1m"
#define COLOUR_DIM "\033[2m"
#define COLOUR_RED "\033[31m"
#define COLOUR_GREEN "\033[32m"
#define COLOUR_RESET "\033[0m"

struct table_row {
    struct strings cells;
    const char *colour; /* one of the above, or NULL */
};

struct table {
    struct arena *arena;
    const char *alignment; /* 'l' or 'r' for each column; those beyond it are 'l' */
    LIST(struct table_row) rows;
};

void table_start_row(struct table *table, const char *colour);
void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A row from "NAME|TYPE|ZONE". */
void table_add_header(struct table *table, const char *names);
void table_write(const struct table *table, const char *indent, bool use_colour,
                 struct buffer *out);

/* With control characters as '?', so that a name from outside cannot drive the terminal. */
const char *printable(struct arena *arena, const char *text);
/* "12,345" */
const char *figure_count(struct arena *arena, int64_t count);
/* "1 node", "12,345 nodes" */
const char *figure_of(struct arena *arena, int64_t count, const char *noun);
/* "$0.0416", "$12.70", "$9,271": fewer decimals as the sum grows. */
const char *figure_dollars(struct arena *arena, double dollars);
/* What an hourly price comes to in a month, without cents from $100 up. */
const char *figure_monthly(struct arena *arena, double dollars_per_hour);
