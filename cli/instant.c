#include "cli/instant.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/quantity.h"

#include <math.h>

/* Beyond this, nanoseconds do not fit in 64 bits. */
#define MOST_SECONDS 9e9

/* In these functions, NAN stands for text that is not understood. */
static double field(const GMatchInfo *match, const char *name, double otherwise)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_ascii_strtod(text, NULL) : otherwise;
}

static GDateTime *day_of(const GMatchInfo *match, GTimeZone *zone, int64_t now_ns)
{
    double year = field(match, "year", NAN);
    if (!isnan(year))
        return g_date_time_new(zone, year < 100 ? year + (year < 69 ? 2000 : 1900) : year,
                               field(match, "month", 0), field(match, "day", 0), 12, 0, 0);
    g_autofree char *word = g_match_info_fetch_named(match, "word");
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(now_ns / NS_PER_SECOND);
    g_autoptr(GDateTime) now = g_date_time_to_timezone(utc, zone);
    return g_date_time_add_days(now, !g_strcmp0(word, "tomorrow") - !g_strcmp0(word, "yesterday"));
}

static bool weekday_agrees(const GMatchInfo *match, GDateTime *day)
{
    g_autofree char *given = g_match_info_fetch_named(match, "weekday");
    g_autofree char *actual = g_date_time_format(day, "%A");
    return !given || g_ascii_strncasecmp(given, actual, strlen(given)) == 0;
}

static double parse_calendar(const char *text, int64_t now_ns)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^(?:(?<weekday>(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\\ )?"
        "(?=\\d|today|yesterday|tomorrow)"
        "(?:(?:(?<year>\\d{4}|\\d\\d)-(?<month>\\d\\d?)-(?<day>\\d\\d?)"
        "     |(?<word>today|yesterday|tomorrow)) (?:[T\\ ](?=\\d)|(?!\\d)))?"
        "(?:(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d(?:\\.\\d+)?))?)?"
        "(?<=[\\dyw])\\ ?(?<zone>Z|[+-]\\d\\d(?::?\\d\\d)?|(?<=\\ )[A-Za-z][\\w/+-]*)?$",
        G_REGEX_EXTENDED | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NAN;
    g_autofree char *name = g_match_info_fetch_named(match, "zone");
    g_autoptr(GTimeZone) zone =
        name && *name ? g_time_zone_new_identifier(name) : g_time_zone_new_local();
    g_autoptr(GDateTime) day = zone ? day_of(match, zone, now_ns) : NULL;
    if (!day || !weekday_agrees(match, day))
        return NAN;
    g_autoptr(GDateTime) time =
        g_date_time_new(zone, g_date_time_get_year(day), g_date_time_get_month(day),
                        g_date_time_get_day_of_month(day), field(match, "hour", 0),
                        field(match, "minute", 0), field(match, "second", 0));
    return time ? g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 : NAN;
}

static double parse_seconds(const char *text, int64_t now_ns)
{
    double now = (double)now_ns / NS_PER_SECOND;
    if (g_str_equal(text, "now"))
        return now;
    if (*text == '@')
        return duration_seconds(text + 1);
    if (*text == '-' || *text == '+')
        return now + (*text == '-' ? -1 : 1) * duration_seconds(text + 1);
    if (g_str_has_suffix(text, " ago") || g_str_has_suffix(text, " left")) {
        g_autofree char *span = g_strndup(text, strrchr(text, ' ') - text);
        return now + (g_str_has_suffix(text, " ago") ? -1 : 1) * duration_seconds(span);
    }
    return parse_calendar(text, now_ns);
}

bool instant_parse(const char *text, int64_t now_ns, int64_t *instant_ns, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    double seconds = parse_seconds(trimmed, now_ns);
    if (!(fabs(seconds) < MOST_SECONDS))
        return fail_usage(
            error, "'%s' is not a time; try -5min, 03:00, yesterday or \"2025-03-01 03:00\"", text);
    *instant_ns = llround(seconds * 1e6) * NS_PER_US;
    return true;
}
