#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/table.h"
#include "document/json.h"

static void print_message(const char *prefix, const char *text)
{
    SCOPED(arena_release) struct arena scratch = {0};
    fprintf(stderr, "%s: %s\n", prefix, printable(&scratch, text));
}

int command_fail(const struct error *err)
{
    print_message("stowage", err->text);
    return err->kind == ERROR_INVALID || err->kind == ERROR_NOT_FOUND ? EXIT_BAD_INPUT
                                                                      : EXIT_FAILED;
}

void command_warn(const char *format, ...)
{
    SCOPED(buffer_release) struct buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    print_message("warning", buffer_text(&text));
}

void command_progress(const char *text)
{
    if (isatty(STDERR_FILENO))
        fputs(text, stderr);
}

void command_print(const struct buffer *text)
{
    fwrite(buffer_text(text), 1, text->length, stdout);
}

void command_print_json(const struct doc *doc)
{
    SCOPED(buffer_release) struct buffer text = {0};

    json_write_indented(&text, doc);
    buffer_append_char(&text, '\n');
    command_print(&text);
}

bool command_use_colour(void)
{
    return isatty(STDOUT_FILENO) && text_is_empty(getenv("NO_COLOR")) &&
           !text_equal(getenv("TERM"), "dumb");
}
