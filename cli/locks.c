/* profctl locks: which locks threads waited for, and who held them. */
#include "cli/describe.h"
#include "cli/lock_json.h"
#include "cli/lock_view.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "common/error.h"

#define USUAL_LIMIT 10

static bool check_options(const SelectionOptions *options, int limit, GError **error)
{
    if (options->state && !(thread_states_parse(options->state) & STATES_OFF_CPU))
        return fail_usage(error, "no thread waits for a lock on the CPU; leave out --state");
    return limit >= 0 || fail_usage(error, "--limit %d is below 0; give 0 for all locks", limit);
}

int verb_locks(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "",
        .summary = "Shows the locks that threads waited for: how long, at which lines, who held\n"
                   "them meanwhile, and what the holder was doing. It needs a recording that was\n"
                   "made with --off-cpu.\n\n"
                   "Filters pick the threads that wait. The holder may be any thread.",
        .examples = "Examples:\n  profctl record --off-cpu -- ./server\n  profctl locks\n"
                    "  profctl locks --comm worker --charge my_lock\n",
    };
    int limit = USUAL_LIMIT;
    const GOptionEntry entries[] = {
        {"limit", 'n', 0, G_OPTION_ARG_INT, &limit,
         "Show so many locks (10; 0 for all, as in JSON)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {.state_help = "blocked, runnable or all (default)",
                                        .states = STATES_WITH_FUTEXES,
                                        .needs_waits = true,
                                        .timed = true};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    if (!operands || !check_options(&options, limit, error))
        return 2;
    g_autoptr(Selection) selection = selection_options_read(&options, NULL, error);
    g_autoptr(Locks) locks = selection ? locks_new(selection, error) : NULL;
    if (!locks)
        return 1;

    g_autoptr(LineTexts) texts =
        line_texts_new(selection, (const char *const *)options.source_directories);
    if (options.json) {
        g_autoptr(json_t) document = selection_json(selection);
        json_object_update_new(document, locks_json(locks, texts));
        json_print(document);
    } else {
        locks_print(selection, locks, texts, limit ?: G_MAXINT);
    }
    return 0;
}
