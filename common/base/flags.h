/* flags.h - command-line flags, their environment variables, and --help.
 *
 * A value comes from the command line, else from STOWAGE_NAME (the flag's name in capitals), else
 * from the flag's own `env`, else from `fallback`; with none of them it is left as it was. Forms:
 * --name value, --name=value, -n value, -nvalue, and for a boolean --name or --name=false.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/list.h"

/* Exactly one of the pointers to a value is set, and gives the flag its type:
 *     {"time-limit", .duration_ms = &limit_ms, .fallback = "2s", .help = "How long to search"} */
struct flag {
    const char *name;
    char letter;
    bool allow_negative; /* for integers and numbers */
    bool required;
    bool secret; /* its value is never echoed */
    bool *boolean;
    int64_t *integer;
    double *number;
    int64_t *duration_ms; /* as Go writes them: 250ms, 1m30s, 0 */
    const char **text;
    struct strings *list;    /* may be repeated; in a variable, commas separate the items */
    const char *choices;     /* for text: "text|json" */
    const char *fallback;    /* the default, as it would be typed */
    const char *env;         /* a second variable, such as Karpenter's CLUSTER_NAME */
    const char *placeholder; /* in the help: "FILE" */
    const char *help;
};

struct flags {
    const char *usage;   /* "stowage plan -f FILE [flags]" */
    const char *summary; /* a sentence or a paragraph */
    const char *example; /* one or more lines */
    bool takes_arguments;
    LIST(struct flag) known;
    struct strings arguments; /* what was not a flag, after parsing */
    struct arena *arena;      /* holds the table and the values; must be set */
};

enum flags_outcome {
    FLAGS_RUN,
    FLAGS_HELP,
    FLAGS_VERSION,
    FLAGS_BAD,
};

void flags_add(struct flags *flags, const struct flag *table, size_t count);
#define FLAGS_ADD(flags, table) flags_add((flags), (table), ARRAY_COUNT(table))

/* argv[0] is the program's or the subcommand's name. Prints nothing. */
MUST_USE enum flags_outcome flags_parse(struct flags *flags, int argc, char **argv,
                                        struct error *err);
void flags_print_help(const struct flags *flags, FILE *out);

/* Parses, and deals with --help, --version and mistakes. On false, exit with `*status` (0 or 2). */
MUST_USE bool flags_read(struct flags *flags, int argc, char **argv, int *status);
