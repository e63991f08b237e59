#include "cli/timeline/words.h"

#include "common/clock.h"

const GroupName group_names[BY_COUNT] = {
    [BY_HOST] = {"host", "hosts"},
    [BY_UNIT] = {"unit", "units"},
    [BY_PROCESS] = {"process", "processes"},
    [BY_THREAD] = {"thread", "threads"},
    [BY_FUNCTION] = {"function", "functions"},
    [BY_SPAN] = {"span", "spans"},
    [BY_PHASE] = {"phase", "phases"},
    [BY_MARK] = {"mark", "marks"},
};

char *format_rate(const Timeline *timeline, double rate)
{
    if (timeline->counts_time && rate > 0 && rate < 0.0005)
        return g_strdup("<0.1%");
    if (timeline->counts_time)
        return g_strdup_printf("%.*f%%", rate > 0 && rate < 0.0995, 100 * rate);
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    double number = rate * NS_PER_SECOND;
    size_t i = 0;
    for (; number >= 999.5 && i + 1 < G_N_ELEMENTS(prefixes); i++)
        number /= 1000;
    return g_strdup_printf("%.3g%s/s", number, prefixes[i]);
}
