#include "cli/options.h"

#include "common/error.h"

#include <math.h>

/* GLib keeps only the last value of an option that is given twice. To notice that, an option with
 * one value is read as a list. */
typedef struct {
    const GOptionEntry *entry;
    GStrv values;
} Single;

static void single_free(void *pointer)
{
    Single *single = pointer;
    g_strfreev(single->values);
    g_free(single);
}

static void add_entry(GOptionContext *context, const GOptionEntry *entry, GPtrArray *singles)
{
    GOptionEntry table[] = {*entry, G_OPTION_ENTRY_NULL};
    if (entry->arg == G_OPTION_ARG_FILENAME) {
        Single *single = g_new0(Single, 1);
        single->entry = entry;
        g_ptr_array_add(singles, single);
        table[0].arg = G_OPTION_ARG_FILENAME_ARRAY;
        table[0].arg_data = &single->values;
    }
    g_option_context_add_main_entries(context, table, NULL);
}

static bool set_singles(const GPtrArray *singles, GError **error)
{
    for (size_t i = 0; i < singles->len; i++) {
        const Single *single = singles->pdata[i];
        if (single->values && single->values[1])
            return fail_usage(error, "--%s is given twice; give it once, as --%s %s",
                              single->entry->long_name, single->entry->long_name,
                              single->entry->arg_description);
        if (single->values)
            *(char **)single->entry->arg_data = g_strdup(single->values[0]);
    }
    return true;
}

GStrv options_parse(char **argv, const Usage *usage, const GOptionEntry *const *tables,
                    GError **error)
{
    const char *verb = argv[0];
    g_autofree char *program = g_strconcat("profctl ", verb, NULL);
    g_set_prgname(program);

    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_set_strict_posix(context, usage->options_first);
    g_autoptr(GPtrArray) singles = g_ptr_array_new_with_free_func(single_free);
    for (; *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            add_entry(context, entry, singles);

    /* GLib leaves "--" among the operands only sometimes. Collecting them drops it always. */
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, rest, NULL);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        fail_usage(error, "%s; see %s --help", cause->message, program);
        return NULL;
    }
    if (!set_singles(singles, error))
        return NULL;
    if (!operands)
        operands = g_new0(char *, 1);

    int count = g_strv_length(operands);
    if (count < usage->min_operands)
        fail_usage(error, "%s needs %s; see %s --help", verb, usage->operands, program);
    else if (count > usage->max_operands)
        fail_usage(error, "unexpected '%s'; see %s --help", operands[usage->max_operands], program);
    else
        return g_steal_pointer(&operands);
    return NULL;
}

bool option_parse_limit(const char *option, const char *things, const char *text, int *limit,
                        GError **error)
{
    guint64 number = 0;
    if (!text)
        return true;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
        return fail_usage(error, "'%s' is not a number of %s; %s 0 shows all", text, things,
                          option);
    *limit = MIN(number, G_MAXINT);
    return true;
}

bool option_parse_percent(const char *option, const char *text, double most, double *percent,
                          GError **error)
{
    if (!text)
        return true;
    char *end = NULL;
    *percent = g_ascii_strtod(text, &end);
    if (end != text && (!*end || g_str_equal(end, "%")) && isfinite(*percent) && *percent >= 0 &&
        *percent <= most)
        return true;
    g_autofree char *range = isinf(most) ? g_strdup("0 or more") : g_strdup_printf("0 to %g", most);
    return fail_usage(error, "'%s' is not a percentage; %s takes %s", text, option, range);
}
