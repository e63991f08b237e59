#include "common/quantity.h"

#include "common/clock.h"
#include "common/error.h"

#include <math.h>

/* Leaves room to add a result to the present time. */
static const double largest = 4e18;

static double unit_seconds(const char *name, size_t length)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {" us usec ", 1e-6},
        {" ms msec ", 1e-3},
        {" s sec second seconds ", 1},
        {" m min minute minutes ", 60},
        {" h hr hour hours ", 3600},
        {" d day days ", 86400},
        {" w week weeks ", 7 * 86400},
        {" M month months ", 365.25 * 86400 / 12},
        {" y year years ", 365.25 * 86400},
    };
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)length, name);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(units[i].names, word))
            return units[i].seconds;
    return length == 0 ? 1 : NAN;
}

double duration_seconds(const char *text)
{
    double seconds = *text ? 0 : NAN;
    while (*text) {
        char *end = NULL;
        if (!g_ascii_isdigit(*text))
            return NAN;
        double number = g_ascii_strtod(text, &end);
        text = end + strspn(end, " ");
        size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z);
        seconds += number * unit_seconds(text, length);
        text += length + strspn(text + length, " ");
    }
    return seconds;
}

bool duration_parse(const char *text, int64_t *duration_ns, GError **error)
{
    double value = duration_seconds(text) * NS_PER_SECOND;
    if (!(value < largest))
        return fail_usage(error, "'%s' is not a duration; write it as 30s, 5min, 2h or 30d", text);
    *duration_ns = llround(value);
    return true;
}

bool size_parse(const char *text, int64_t *size_bytes, GError **error)
{
    static const char prefixes[] = "KMGT";
    char *unit = (char *)text;
    double value = g_ascii_isdigit(*text) ? g_ascii_strtod(text, &unit) : NAN;
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        unit += g_ascii_strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    if (!(value < largest) || (*unit && g_ascii_strcasecmp(unit, "B") != 0))
        return fail_usage(error, "'%s' is not a size; write it as 500M or 1G", text);
    *size_bytes = llround(value);
    return true;
}

bool frequency_parse(const char *text, uint32_t *frequency_hz, GError **error)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &value, NULL))
        return fail_usage(error, "'%s' is not a frequency; give samples a second, such as 1000",
                          text);
    *frequency_hz = value;
    return true;
}
