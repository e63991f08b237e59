#include "cli/options.h"

#include "common/error.h"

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
    for (; *tables; tables++)
        g_option_context_add_main_entries(context, *tables, NULL);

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
