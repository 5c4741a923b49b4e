#include "document/csv.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_TITLE_LINES = 20
};

static bool ends_row(char character)
{
    return character == '\n' || character == '\r' || character == '\0';
}

/* The length of the space or no-break space at `text`, or 0. */
static size_t space_at(const struct csv *csv, const char *text)
{
    if (*text == ' ' || (*text == '\t' && csv->separator != '\t'))
        return 1;
    return text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

static char *skip_spaces(const struct csv *csv, char *text)
{
    while (space_at(csv, text))
        text += space_at(csv, text);
    return text;
}

/* Unquotes in place, from the opening quote. Returns where the cell's text ends, or NULL. */
static char *unquote(struct csv *csv)
{
    char *to = csv->cursor;
    for (char *from = to + 1; *from; from++) {
        if (*from == '"' && *++from != '"') {
            csv->cursor = skip_spaces(csv, from);
            return to;
        }
        csv->cursor_line += *from == '\n';
        *to++ = *from;
    }
    return NULL;
}

/* Reads one cell, and gives the character that ended it. */
static bool read_cell(struct csv *csv, char *ending, struct error *err)
{
    char *start = csv->cursor = skip_spaces(csv, csv->cursor);
    char *end = *start == '"' ? unquote(csv) : start;
    if (!end)
        return error_set(err, ERROR_INVALID, "line %zu: a quote is never closed", csv->line);
    if (csv->cursor == start) {
        while (*csv->cursor != csv->separator && !ends_row(*csv->cursor))
            csv->cursor++;
        end = csv->cursor;
    }
    *ending = *csv->cursor;
    if (*ending != csv->separator && !ends_row(*ending))
        return error_set(err, ERROR_INVALID, "line %zu: text follows a closing quote", csv->line);
    if (csv->cells.count == CSV_MAX_COLUMNS)
        return error_set(err, ERROR_INVALID, "line %zu: more than %d columns", csv->line,
                         CSV_MAX_COLUMNS);
    while (end > start && space_at(csv, end - 1) == 1)
        end--;
    while (end > start + 1 && space_at(csv, end - 2) == 2)
        end -= 2;
    csv->cursor += *ending != '\0';
    *end = '\0';
    LIST_PUSH(csv->arena, csv->cells, skip_spaces(csv, start));
    return true;
}

static bool read_row(struct csv *csv, struct error *err)
{
    char ending = csv->separator;
    csv->cells.count = 0;
    csv->line = csv->cursor_line;
    while (ending == csv->separator)
        if (!read_cell(csv, &ending, err))
            return false;
    csv->cursor += ending == '\r' && *csv->cursor == '\n';
    csv->cursor_line++;
    return true;
}

static const char *column_name(struct arena *arena, const char *cell)
{
    char *name = arena_strdup(arena, cell);
    for (char *at = name; *at; at++)
        *at = (char)(*at == ' ' || *at == '-' ? '_' : tolower((unsigned char)*at));
    return name;
}

/* Takes the line as the header if some separator splits the key column out of it. */
static bool try_header(struct csv *csv, const char *line, size_t length, const char *key_column)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        struct error ignored;
        struct csv trial = {.arena = csv->arena,
                            .cursor = arena_strndup(csv->arena, line, length),
                            .separator = *separator};
        if (!read_row(&trial, &ignored))
            continue;
        LIST_EACH(cell, trial.cells)
            *cell = column_name(csv->arena, *cell);
        if (strings_contain(&trial.cells, key_column)) {
            csv->header = trial.cells;
            csv->separator = *separator;
            return true;
        }
    }
    return false;
}

static bool check_header(const struct csv *csv, struct error *err)
{
    for (size_t i = 0; i < csv->header.count; i++) {
        const char *name = csv->header.items[i];
        if (*name && csv_column(csv, name) != (int)i)
            return error_set(err, ERROR_INVALID, "line %zu: there are two columns named %s",
                             csv->line, name);
    }
    return true;
}

bool csv_open(struct arena *arena, const char *text, const char *key_column, struct csv *csv,
              struct error *err)
{
    *csv = (struct csv){.arena = arena};
    if (text_starts_with(text, "\xef\xbb\xbf"))
        text += 3;
    for (csv->line = 1; *text && csv->line <= MAX_TITLE_LINES; csv->line++) {
        size_t length = strcspn(text, "\r\n");
        bool found = try_header(csv, text, length, key_column);
        text += length;
        text += text_starts_with(text, "\r\n") ? 2 : *text != '\0';
        if (found) {
            csv->cursor = arena_strdup(arena, text);
            csv->cursor_line = csv->line + 1;
            return check_header(csv, err);
        }
    }
    return error_set(err, ERROR_INVALID, "no header row with a column named %s", key_column);
}

bool csv_next(struct csv *csv, struct error *err)
{
    while (*csv->cursor) {
        if (!read_row(csv, err))
            return false;
        size_t filled = csv->cells.count;
        while (filled > 0 && !*csv->cells.items[filled - 1])
            filled--;
        if (filled > csv->header.count)
            return error_set(err, ERROR_INVALID,
                             "line %zu: %zu cells under %zu columns; is a '%c' left unquoted?",
                             csv->line, filled, csv->header.count, csv->separator);
        if (filled > 0)
            return true;
    }
    csv->cells.count = 0;
    return true;
}

int csv_column(const struct csv *csv, const char *name)
{
    for (size_t i = 0; i < csv->header.count; i++)
        if (text_equal(csv->header.items[i], name))
            return (int)i;
    return -1;
}

const char *csv_cell(const struct csv *csv, int column)
{
    return column >= 0 && (size_t)column < csv->cells.count ? csv->cells.items[column] : "";
}

bool csv_number(const char *cell, double *value)
{
    char digits[64];
    cell += *cell == '$';
    size_t length = strlen(cell);
    bool percent = length > 0 && cell[length - 1] == '%';
    length -= percent;
    if (length >= sizeof digits || strspn(cell, "0123456789.,+-eE") != length)
        return false;
    memcpy(digits, cell, length);
    digits[length] = '\0';
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    if (!text_to_double(digits, value) || !isfinite(*value))
        return false;
    *value /= percent ? 100 : 1;
    return true;
}

bool csv_whole_number(const char *cell, int64_t *value)
{
    const char *mark = strpbrk(cell, ".,");
    double number;
    if (!mark && text_to_int(cell, value))
        return true;
    if ((mark && strlen(mark + 1) == 3) || !csv_number(cell, &number))
        return false;
    if (number != floor(number) || fabs(number) > 0x1p53)
        return false;
    *value = (int64_t)number;
    return true;
}
