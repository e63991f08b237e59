#include "cli/format.h"

#include "common/clock.h"
#include "common/quote.h"
#include "common/text.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

#define TAB_WIDTH 4

char *format_duration(int64_t duration_ns)
{
    static const struct {
        const char *name;
        double size_ns;
        double below;
    } units[] = {
        {"ms", 1e6, 999.5}, {"s", 1e9, 120},   {"min", 60e9, 120},
        {"h", 3600e9, 48},  {"d", 86400e9, 0},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(units) && duration_ns / units[i].size_ns >= units[i].below)
        i++;
    double number = duration_ns / units[i].size_ns;
    return g_strdup_printf("%.*f %s", duration_ns && number < (i ? 99.95 : 9.95), number,
                           units[i].name);
}

char *format_small_duration(double duration_ns)
{
    if (duration_ns >= 999.5e3)
        return format_duration((int64_t)duration_ns);
    bool is_nano = duration_ns < 999.5;
    double number = is_nano ? duration_ns : duration_ns / 1e3;
    return g_strdup_printf("%.*f %s", number && number < 9.95, number, is_nano ? "ns" : "µs");
}

char *format_wait(int64_t duration_ns)
{
    return duration_ns ? format_small_duration((double)duration_ns) : g_strdup("");
}

char *format_count(int64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64, count);
    for (int at = (int)text->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

char *format_share(int64_t part, int64_t whole)
{
    if (!part)
        return g_strdup("");
    double percent = 100.0 * part / whole;
    return percent < 0.05 ? g_strdup("<0.1%") : g_strdup_printf("%.1f%%", percent);
}

char *format_rough_share(int64_t part, int64_t whole)
{
    if (!part || part == whole)
        return g_strdup(part ? "100%" : "0%");
    double percent = 100.0 * part / whole;
    if (percent >= 99 && percent < 100)
        return g_strdup_printf("%.1f%%", MIN(percent, 99.9));
    return percent < 9.95 ? format_share(part, whole) : g_strdup_printf("%.0f%%", percent);
}

char *format_frequency(int64_t frequency_hz)
{
    if (frequency_hz >= 1000 && frequency_hz % 100 == 0)
        return g_strdup_printf("%g kHz", frequency_hz / 1000.0);
    return g_strdup_printf("%" PRId64 " Hz", frequency_hz);
}

char *format_size(int64_t size_bytes)
{
    /* GLib joins the number and its unit with a no-break space. */
    g_autofree char *text = g_format_size_full(size_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
}

char *format_instant(int64_t time_ns, const char *form)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(time_ns / NS_PER_SECOND);
    return g_date_time_format(time, form);
}

char *format_shell_word(const char *text)
{
    return quote_words((char *[]){(char *)text, NULL});
}

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

char *format_source(const char *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int column = 0;
    for (const char *at = line; *at; at = g_utf8_next_char(at)) {
        int width = *at == '\t' ? TAB_WIDTH - column % TAB_WIDTH : character_width(at);
        if (*at == '\t' || *at == '\f')
            g_string_append_printf(text, "%*s", width, "");
        else
            g_string_append_unichar(text, g_utf8_get_char(at));
        column += width;
    }
    return g_strchomp(text_printable(text->str));
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

char *text_fit(const char *text, int width, Cut cut)
{
    if (text_width(text) <= width)
        return g_strdup(text);
    int room = MAX(width - 1, 0);
    const char *tail = text + strlen(text), *head = text;
    for (int left = cut == CUT_MIDDLE ? room * 2 / 3 : 0; left > 0;) {
        int next = character_width(g_utf8_prev_char(tail));
        if (next > left)
            break;
        tail = g_utf8_prev_char(tail);
        left -= next;
        room -= next;
    }
    for (; head < tail && character_width(head) <= room; head = g_utf8_next_char(head))
        room -= character_width(head);
    return g_strdup_printf("%.*s…%s", (int)(head - text), text, tail);
}

char *format_fine_duration(int64_t duration_ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    if (duration_ns >= 1000 * NS_PER_SECOND)
        return format_duration(duration_ns);
    double number = (double)duration_ns;
    size_t unit = 0;
    for (; number >= 999.95 && unit + 1 < G_N_ELEMENTS(units); unit++)
        number /= 1000;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.4g", number), " ", units[unit],
                       NULL);
}
