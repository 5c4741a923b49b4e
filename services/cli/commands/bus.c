/* stowage bus tap: the bus's traffic, as a line of JSON for each message. */
#include <fnmatch.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/command.h"
#include "document/json.h"
#include "proto/bus.h"
#include "proto/topics.h"
#include "service/shell.h"

struct tap {
    struct strings patterns;
    struct strings scopes;
    bool heartbeats;
    int64_t count;
    int64_t duration_ms;
    const char *output;
    int64_t printed;
};

static bool is_wanted(const struct tap *tap, const struct bus_message *message)
{
    if (tap->scopes.count && !strings_contain(&tap->scopes, message->scope))
        return false;
    LIST_EACH(pattern, tap->patterns) {
        if (fnmatch(*pattern, message->topic, 0) == 0)
            return true;
    }
    bool is_heartbeat = text_ends_with(message->topic, STREAM_HEARTBEAT) ||
                        text_starts_with(message->topic, "peer.");
    return is_heartbeat ? tap->heartbeats : !tap->patterns.count;
}

static struct doc *describe(const struct bus_message *message, struct arena *arena)
{
    struct doc *line = doc_new(arena, DOC_OBJECT);
    doc_put_text(arena, line, "time", timestamp_format_micro(arena, message->sent_unix_ms));
    doc_put_text(arena, line, "topic", message->topic);
    doc_put_text(arena, line, "scope", message->scope);
    doc_put_text(arena, line, "publisher", message->publisher);
    if (message->epoch) {
        doc_put_int(arena, line, "epoch", (int64_t)message->epoch);
        doc_put_int(arena, line, "sequence", (int64_t)message->sequence);
    }
    doc_put_int(arena, line, "bytes", (int64_t)message->payload.length);

    const struct proto_type *type = topic_type(message->topic);
    if (!type)
        return line;
    struct error err;
    void *body = arena_alloc(arena, 1, type->size);
    if (proto_decode(type, message->payload, arena, body, &err))
        doc_put_copy(arena, line, "body", proto_to_doc(type, body, arena));
    else
        doc_put_text(arena, line, "error", err.text);
    return line;
}

static void on_message(void *context, const struct event *event, struct turn *turn)
{
    struct tap *tap = context;
    if (!is_wanted(tap, event->message))
        return;
    puts(json_text(turn->arena, describe(event->message, turn->arena)));
    if (fflush(stdout) != 0 || ++tap->printed == tap->count)
        turn_exit(turn);
}

static void handle(void *core, const struct event *event, struct turn *turn)
{
    struct tap *tap = core;
    if (event->kind != EVENT_START) {
        turn_exit(turn);
        return;
    }
    turn_subscribe(turn, &(struct topic){0}, NULL, THEN(on_message, tap));
    if (tap->duration_ms)
        turn_wake_at(turn, turn->now.ms + tap->duration_ms);
}

static int run(int argc, char **argv)
{
    static const struct core_class core = {.name = "tap", .handle = handle};
    SCOPED(arena_release) struct arena arena = {0};
    struct tap tap = {0};
    struct shell_settings shell = {.observer = true};
    const struct flag table[] = {
        {"topic", .list = &tap.patterns, .placeholder = "PATTERN",
         .help = "Only these topics, such as 'plan.*'. May be repeated"},
        {"scope", .list = &tap.scopes, .placeholder = "NAME",
         .help = "Only this cluster or market. May be repeated"},
        {"heartbeats", .boolean = &tap.heartbeats, .help = "Heartbeats and statuses too"},
        {"count", .integer = &tap.count, .help = "Stop after this many messages"},
        {"for", .duration_ms = &tap.duration_ms, .help = "Stop after this long"},
        {"output", 'o', .text = &tap.output, .choices = "json", .help = "Always JSON"},
    };
    struct flags flags = {.usage = "stowage bus tap [flags]",
                          .summary = "Prints the services' messages as JSON, one a line.",
                          .example =
                              "stowage bus tap --redis-url redis://127.0.0.1 --topic 'plan.*'",
                          .takes_arguments = true,
                          .arena = &arena};
    struct error err;
    int status = EXIT_OK;
    FLAGS_ADD(&flags, table);
    shell_add_flags(&flags, &shell);
    if (!flags_read(&flags, argc, argv, &status))
        return status;
    if (flags.arguments.count != 1 || !text_equal(flags.arguments.items[0], "tap")) {
        error_format(&err, ERROR_INVALID, "usage: %s", flags.usage);
        return command_fail(&err);
    }
    if (!shell_identify(&shell, core.name, &arena, &err) ||
        !shell_run(&shell, &core, &tap, NULL, &err))
        return command_fail(&err);
    return EXIT_OK;
}

const struct command command_bus = {"bus", "Print the services' messages: `stowage bus tap`", run};
