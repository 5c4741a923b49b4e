/* csv.h - tables in CSV, as programs write them and as spreadsheets give them back.
 *
 * Cells may be separated by commas, semicolons, tabs or bars. Title rows above the header, empty
 * rows, a byte-order mark, any line ending and space around cells are passed over. Column names are
 * matched whatever their case, with spaces and dashes as underscores. Rows are read one at a time.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"

#define CSV_MAX_COLUMNS 1000

struct csv {
    struct strings header;
    struct strings cells; /* of the current row; they live in the arena */
    size_t line;          /* where the current row starts */

    struct arena *arena;
    char *cursor;
    size_t cursor_line;
    char separator;
};

/* The header is the first row with a column named `key_column`. */
MUST_USE bool csv_open(struct arena *arena, const char *text, const char *key_column,
                       struct csv *csv, struct error *err);
/* Moves to the next row that is not empty. At the end there are no cells. */
MUST_USE bool csv_next(struct csv *csv, struct error *err);

/* -1 when there is no such column. */
int csv_column(const struct csv *csv, const char *name);
/* "" for column -1. */
const char *csv_cell(const struct csv *csv, int column);

/* Takes a decimal point or a decimal comma, and a leading dollar or trailing percent sign. */
MUST_USE bool csv_number(const char *cell, double *value);
/* Takes "8" and "8.0", but not "1,000" or "1.000", which mean different things in different places.
 */
MUST_USE bool csv_whole_number(const char *cell, int64_t *value);
