#include "base/flags.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/timestamp.h"

void flags_add(struct flags *flags, const struct flag *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(flags->arena, flags->known, table[i]);
}

static const char *variable_of(struct arena *arena, const struct flag *flag)
{
    char *name = arena_printf(arena, "STOWAGE_%s", flag->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return name;
}

/* Returns NULL, or what the text should have been. */
static const char *convert(struct arena *arena, const struct flag *flag, const char *text)
{
    if (flag->boolean) {
        *flag->boolean = text_equal(text, "true") || text_equal(text, "1");
        bool known = *flag->boolean || text_equal(text, "false") || text_equal(text, "0");
        return known ? NULL : "true or false";
    }
    if (flag->integer) {
        if (text_to_int(text, flag->integer) && (flag->allow_negative || *flag->integer >= 0))
            return NULL;
        return flag->allow_negative ? "a whole number" : "a whole number, 0 or more";
    }
    if (flag->number) {
        if (text_to_double(text, flag->number) && (flag->allow_negative || *flag->number >= 0))
            return NULL;
        return flag->allow_negative ? "a number" : "a number, 0 or more";
    }
    if (flag->duration_ms)
        return duration_parse(text, flag->duration_ms) ? NULL : "a duration such as 500ms or 2m";
    if (flag->choices) {
        struct strings choices = strings_split(arena, flag->choices, '|');
        if (!strings_contain(&choices, text))
            return arena_printf(arena, "one of %s", strings_join(arena, &choices, ", "));
    }
    if (flag->list)
        LIST_PUSH(arena, *flag->list, arena_strdup(arena, text));
    else
        *flag->text = arena_strdup(arena, text);
    return NULL;
}

static bool assign(struct arena *arena, const struct flag *flag, const char *origin,
                   const char *text, struct error *err)
{
    const char *wanted = convert(arena, flag, text);
    if (!wanted)
        return true;
    if (flag->secret)
        return error_set(err, ERROR_INVALID, "%s must be %s", origin, wanted);
    return error_set(err, ERROR_INVALID, "%s must be %s, not \"%s\"", origin, wanted, text);
}

static bool assign_unnamed(struct arena *arena, const struct flag *flag, struct error *err)
{
    const char *origin = variable_of(arena, flag);
    const char *text = getenv(origin);
    if (text_is_empty(text) && flag->env) {
        origin = flag->env;
        text = getenv(origin);
    }
    text = text_or(text, flag->fallback);
    if (!text)
        return !flag->required || error_set(err, ERROR_INVALID, "--%s is required", flag->name);
    if (!flag->list)
        return assign(arena, flag, origin, text, err);

    struct strings items = strings_split(arena, text, ',');
    LIST_EACH(item, items) {
        if (!assign(arena, flag, origin, *item, err))
            return false;
    }
    return true;
}

/* `word` starts with a dash. Sets `*value` when the word carries one. */
static const struct flag *find_flag(const struct flags *flags, const char *word, const char **value)
{
    size_t length = strcspn(word + 2, "=");
    LIST_EACH(flag, flags->known) {
        if (word[1] != '-' && word[1] == flag->letter) {
            *value = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return flag;
        }
        if (word[1] == '-' && strlen(flag->name) == length &&
            strncmp(flag->name, word + 2, length) == 0) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return flag;
        }
    }
    return NULL;
}

static bool take_flag(struct flags *flags, int argc, char **argv, int *at, bool *named,
                      struct error *err)
{
    const char *word = argv[*at];
    const char *value = NULL;
    const struct flag *flag = find_flag(flags, word, &value);
    if (!flag)
        return error_set(err, ERROR_INVALID, "unknown flag %.*s", (int)strcspn(word, "="), word);
    if (!value && flag->boolean)
        value = "true";
    if (!value && *at + 1 == argc)
        return error_set(err, ERROR_INVALID, "%s needs a value", word);
    if (!value)
        value = argv[++*at];
    named[flag - flags->known.items] = true;
    return assign(flags->arena, flag, arena_printf(flags->arena, "--%s", flag->name), value, err);
}

enum flags_outcome flags_parse(struct flags *flags, int argc, char **argv, struct error *err)
{
    bool *named = ARENA_NEW(flags->arena, bool, flags->known.count);
    bool ended = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (ended || word[0] != '-' || !word[1])
            LIST_PUSH(flags->arena, flags->arguments, word);
        else if (text_equal(word, "--"))
            ended = true;
        else if (text_equal(word, "--help") || text_equal(word, "-h"))
            return FLAGS_HELP;
        else if (text_equal(word, "--version"))
            return FLAGS_VERSION;
        else if (!take_flag(flags, argc, argv, &at, named, err))
            return FLAGS_BAD;
    }
    if (flags->arguments.count && !flags->takes_arguments) {
        error_format(err, ERROR_INVALID, "unexpected argument \"%s\"", flags->arguments.items[0]);
        return FLAGS_BAD;
    }
    for (size_t i = 0; i < flags->known.count; i++) {
        if (!named[i] && !assign_unnamed(flags->arena, &flags->known.items[i], err))
            return FLAGS_BAD;
    }
    return FLAGS_RUN;
}

static const char *placeholder_of(const struct flag *flag)
{
    if (flag->placeholder || flag->choices)
        return text_or(flag->placeholder, flag->choices);
    if (flag->integer || flag->number)
        return "N";
    return flag->duration_ms ? "DURATION" : "TEXT";
}

static void print_wrapped(struct arena *arena, const char *text, FILE *out)
{
    enum {
        INDENT = 9,
        WIDTH = 90
    };
    struct strings words = strings_split(arena, text, ' ');
    int column = fprintf(out, "%*s", INDENT, "");
    LIST_EACH(word, words) {
        if (column > INDENT && (size_t)column + strlen(*word) >= WIDTH)
            column = fprintf(out, "\n%*s", INDENT, "") - 1;
        column += fprintf(out, " %s", *word);
    }
    fputc('\n', out);
}

static void print_flag(struct arena *arena, const struct flag *flag, FILE *out)
{
    if (flag->letter)
        fprintf(out, "  -%c, --%s", flag->letter, flag->name);
    else
        fprintf(out, "      --%s", flag->name);
    if (!flag->boolean)
        fprintf(out, " %s", placeholder_of(flag));
    if (flag->required)
        fputs("  (required)", out);
    if (!text_is_empty(flag->fallback))
        fprintf(out, "  (default %s)", flag->fallback);
    if (flag->env)
        fprintf(out, "  [$%s]", flag->env);
    fputc('\n', out);
    print_wrapped(arena, text_or(flag->help, ""), out);
}

void flags_print_help(const struct flags *flags, FILE *out)
{
    SCOPED(arena_release) struct arena arena = {0};
    fprintf(out, "Usage: %s\n", flags->usage);
    if (flags->summary)
        fprintf(out, "\n%s\n", flags->summary);
    if (flags->known.count) {
        fputs("\nFlags (--some-name may also be set as $STOWAGE_SOME_NAME):\n", out);
        LIST_EACH(flag, flags->known)
            print_flag(&arena, flag, out);
    }
    if (flags->example) {
        struct strings lines = strings_split(&arena, flags->example, '\n');
        fprintf(out, "\nExample:\n  %s\n", strings_join(&arena, &lines, "\n  "));
    }
}

bool flags_read(struct flags *flags, int argc, char **argv, int *status)
{
    struct error err;
    *status = 0;
    switch (flags_parse(flags, argc, argv, &err)) {
    case FLAGS_RUN:
        return true;
    case FLAGS_HELP:
        flags_print_help(flags, stdout);
        break;
    case FLAGS_VERSION:
        printf("%.*s %s\n", (int)strcspn(flags->usage, " "), flags->usage, STOWAGE_VERSION);
        break;
    case FLAGS_BAD:
        fprintf(stderr, "%.*s: %s\nUsage: %s\nAdd --help for more.\n",
                (int)strcspn(flags->usage, " "), flags->usage, err.text, flags->usage);
        *status = 2;
        break;
    }
    return false;
}
