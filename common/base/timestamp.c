#include "base/timestamp.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/buffer.h"
#include "base/text.h"

/* Takes exactly `digits` digits in [least, most], then one of `followers` if there are any. */
static bool take_field(const char **at, int digits, int least, int most, const char *followers,
                       int *value)
{
    for (*value = 0; digits > 0; digits--, ++*at) {
        if (!isdigit((unsigned char)**at))
            return false;
        *value = *value * 10 + (**at - '0');
    }
    if (*followers && (!**at || !strchr(followers, *(*at)++)))
        return false;
    return *value >= least && *value <= most;
}

static int take_fraction_ms(const char **at)
{
    int ms = 0;

    if (**at != '.')
        return 0;
    for (int place = 100; isdigit((unsigned char)*++*at); place /= 10)
        ms += place * (**at - '0');
    return ms;
}

static bool parse_offset(const char *at, int64_t *offset_ms)
{
    int hours;
    int minutes;

    *offset_ms = 0;
    if (*at == 'Z' || *at == 'z')
        return !at[1];
    if (*at != '+' && *at != '-')
        return false;
    int sign = *at++ == '-' ? -1 : 1;
    if (!take_field(&at, 2, 0, 23, ":", &hours) || !take_field(&at, 2, 0, 59, "", &minutes))
        return false;
    *offset_ms = sign * (hours * HOUR_MS + minutes * MINUTE_MS);
    return !*at;
}

bool timestamp_parse(const char *text, int64_t *unix_ms)
{
    struct tm parts = {0};
    int64_t offset_ms;

    if (!text || !take_field(&text, 4, 0, 9999, "-", &parts.tm_year) ||
        !take_field(&text, 2, 1, 12, "-", &parts.tm_mon) ||
        !take_field(&text, 2, 1, 31, "Tt ", &parts.tm_mday) ||
        !take_field(&text, 2, 0, 23, ":", &parts.tm_hour) ||
        !take_field(&text, 2, 0, 59, ":", &parts.tm_min) ||
        !take_field(&text, 2, 0, 59, "", &parts.tm_sec))
        return false;
    int fraction_ms = take_fraction_ms(&text);
    if (!parse_offset(text, &offset_ms))
        return false;

    int day = parts.tm_mday;
    parts.tm_year -= 1900;
    parts.tm_mon -= 1;
    int64_t seconds = timegm(&parts);
    if (parts.tm_mday != day) /* 30 February has rolled over */
        return false;
    *unix_ms = seconds * SECOND_MS + fraction_ms - offset_ms;
    return true;
}

int64_t timestamp_or_zero(const char *text)
{
    int64_t unix_ms;
    return timestamp_parse(text, &unix_ms) ? unix_ms : 0;
}

static char *format(struct arena *arena, int64_t unix_ms, bool with_fraction)
{
    int64_t fraction_ms = (unix_ms % SECOND_MS + SECOND_MS) % SECOND_MS;
    time_t seconds = unix_ms / SECOND_MS - (unix_ms % SECOND_MS < 0);
    struct tm parts;
    char text[64];

    REQUIRE(gmtime_r(&seconds, &parts));
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    return with_fraction ? arena_printf(arena, "%s.%03" PRId64 "000Z", text, fraction_ms)
                         : arena_printf(arena, "%sZ", text);
}

char *timestamp_format(struct arena *arena, int64_t unix_ms)
{
    return format(arena, unix_ms, false);
}

char *timestamp_format_micro(struct arena *arena, int64_t unix_ms)
{
    return format(arena, unix_ms, true);
}

static bool take_decimal(const char **at, double *value)
{
    bool any = false;

    for (*value = 0; isdigit((unsigned char)**at); ++*at, any = true)
        *value = *value * 10 + (**at - '0');
    if (**at != '.')
        return any;
    double place = 1;
    while (isdigit((unsigned char)*++*at)) {
        place /= 10;
        *value += place * (**at - '0');
        any = true;
    }
    return any;
}

static bool take_unit(const char **at, double *unit_ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1},
                 {"s", 1e3},   {"m", 6e4},   {"h", 3.6e6}};

    for (size_t i = 0; i < ARRAY_COUNT(units); i++) {
        if (text_starts_with(*at, units[i].name)) {
            *at += strlen(units[i].name);
            *unit_ms = units[i].ms;
            return true;
        }
    }
    return false;
}

bool duration_parse(const char *text, int64_t *ms)
{
    const double longest_ms = 9.2e12; /* Go counts nanoseconds in 63 bits */
    double total_ms = 0;

    if (text_is_empty(text))
        return false;
    for (const char *at = text_equal(text, "0") ? "" : text; *at;) {
        double count;
        double unit_ms;
        if (!take_decimal(&at, &count) || !take_unit(&at, &unit_ms))
            return false;
        total_ms += count * unit_ms;
    }
    if (total_ms > longest_ms)
        return false;
    *ms = llround(total_ms);
    return true;
}

char *duration_format(struct arena *arena, int64_t ms)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};
    SCOPED(buffer_release) struct buffer text = {0};

    for (size_t i = 0; i < ARRAY_COUNT(units); i++) {
        if (ms >= units[i].ms)
            buffer_printf(&text, "%" PRId64 "%s", ms / units[i].ms, units[i].name);
        ms %= units[i].ms;
    }
    return arena_strdup(arena, text_or(buffer_text(&text), "0s"));
}
