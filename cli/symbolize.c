/* profctl symbolize: names and lines for addresses of a binary, or for a stored recording. */
#include "cli/options.h"
#include "cli/symbolize/addresses.h"
#include "cli/symbolize/recording.h"
#include "cli/verbs.h"
#include "common/error.h"

static bool check_directories(char **directories, GError **error)
{
    for (; directories && *directories; directories++)
        if (!g_file_test(*directories, G_FILE_TEST_IS_DIR))
            return fail(error, "%s is not a folder; give --debug-dir the folder of the debug files",
                        *directories);
    return true;
}

static bool check_subject(const char *binary, const char *recording, const StoreOptions *store,
                          bool json, GError **error)
{
    if (!binary == !recording)
        return fail_usage(error, "symbolize needs BINARY or --recording ID; give one of them");
    if (binary && (store->db || store->socket))
        return fail_usage(error, "--db and --socket are for --recording; leave them out");
    return binary || !json || fail_usage(error, "--json is for a BINARY's addresses; leave it out");
}

int verb_symbolize(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "BINARY [ADDRESS...] | --recording ID|NAME",
        .summary =
            "Show the function, line, inlined calls and part of each address.\n"
            "Addresses are hexadecimal, as objdump shows them. With none, they are read from\n"
            "standard input.\n"
            "With --recording, fill in the names and lines that a recording lacks, from\n"
            "--debug-dir, /usr/lib/debug and the servers in DEBUGINFOD_URLS.",
        .examples = "Examples:\n"
                    "  profctl symbolize ./server 0x11d9\n"
                    "  profctl symbolize --recording 7 --debug-dir build/\n",
        .max_operands = G_MAXINT,
    };
    gboolean json = false;
    g_auto(GStrv) directories = NULL;
    g_autofree char *recording = NULL;
    g_auto(StoreOptions) store = {0};
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object a line", NULL},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &directories,
         "Also look for debug files in DIR (repeatable)", "DIR"},
        {"recording", 0, 0, G_OPTION_ARG_FILENAME, &recording,
         "Fill in this recording's names and lines", "ID|NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *store_entries = store_option_entries(&store);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){options, store_entries, NULL}, error);
    if (!operands || !check_subject(operands[0], recording, &store, json, error))
        return 2;

    bool done =
        check_directories(directories, error) &&
        (recording ? symbolize_recording(&store, recording, directories, error)
                   : symbolize_addresses(operands[0], operands + 1, directories, json, error));
    return done ? 0 : error_exit_status(*error);
}
