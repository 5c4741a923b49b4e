#include "aws/gateway/profile.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

const char *aws_profile_name(void)
{
    return text_or(getenv("AWS_PROFILE"), "default");
}

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_strndup(arena, start, (size_t)(end - start));
}

static bool opens_profile(struct arena *arena, const char *line, const char *name)
{
    const char *title = trimmed(arena, line + 1, line + strcspn(line, "]"));
    if (text_starts_with(title, "profile "))
        title = trimmed(arena, title + strlen("profile "), title + strlen(title));
    return text_equal(title, name);
}

static void read_settings(struct arena *arena, const char *variable, const char *file,
                          const char *name, struct labels *settings)
{
    SCOPED(buffer_release) struct buffer text = {0};
    struct error unreadable;
    const char *usual = arena_printf(arena, "%s/.aws/%s", text_or(getenv("HOME"), ""), file);

    if (!file_read_text(text_or(getenv(variable), usual), &text, &unreadable))
        return;
    struct strings lines = strings_split(arena, buffer_text(&text), '\n');
    bool inside = false;
    bool nested = false; /* indented lines below a key without a value are that key's own */
    LIST_EACH(raw, lines) {
        const char *line = trimmed(arena, *raw, *raw + strlen(*raw));
        const char *equals = strchr(line, '=');
        if (line[0] == '[') {
            inside = opens_profile(arena, line, name);
            nested = false;
        } else if (inside && equals && !strchr("#;", line[0]) &&
                   !(nested && isspace((unsigned char)**raw))) {
            const char *value = trimmed(arena, equals + 1, line + strlen(line));
            nested = text_is_empty(value);
            if (!nested)
                labels_set(arena, settings, trimmed(arena, line, equals), value);
        }
    }
}

struct labels aws_profile_load(struct arena *arena, const char *name)
{
    struct labels settings = {0};
    read_settings(arena, "AWS_CONFIG_FILE", "config", name, &settings);
    read_settings(arena, "AWS_SHARED_CREDENTIALS_FILE", "credentials", name, &settings);
    return settings;
}
