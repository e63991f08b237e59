#include "common/log.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = text_printable(message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

typedef struct {
    int64_t until_ns;
    unsigned printed;
    unsigned held_back;
} Allowance;

void log_limited(const char *format, ...)
{
    const unsigned burst = 3;
    const int64_t interval_ns = 600 * NS_PER_SECOND;
    static GHashTable *allowances;
    if (!allowances)
        allowances = g_hash_table_new(NULL, NULL);
    Allowance *allowance = g_hash_table_lookup(allowances, format);
    if (!allowance) {
        allowance = g_new0(Allowance, 1);
        g_hash_table_insert(allowances, (char *)format, allowance);
    }

    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns >= allowance->until_ns)
        *allowance = (Allowance){now_ns + interval_ns, 0, allowance->held_back};
    if (allowance->printed == burst) {
        allowance->held_back++;
        return;
    }
    allowance->printed++;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (allowance->held_back > 0)
        log_message("%s (and %u more like it)", message, allowance->held_back);
    else
        log_message("%s", message);
    allowance->held_back = 0;
}
