#include "cli/symbolize/recording.h"

#include "analysis/selection.h"
#include "cli/daemon_link.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/symbolize/shelf.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/log.h"
#include "store/resymbolize.h"
#include "symbolizer/debug_open.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    RECORD_DOWNLOAD_SECONDS = 60,
    SYMBOLIZE_DOWNLOAD_SECONDS = 1800,
};

typedef struct {
    Reader *reader;
    Shelf *shelf;
} Search;

/* The binary itself is best, since a debug file has neither PLT stubs nor exported names. */
static const char *choose_file(const Search *search, const ModuleInfo *module)
{
    const char *shelved = module->build_id ? shelf_find(search->shelf, module->build_id) : NULL;
    g_autoptr(Description) original = reader_describe(search->reader, module->path);
    /* The daemon stores an identity with the file's owner and change time after it. */
    bool is_same = original && original->identity && module->identity &&
                   g_str_has_prefix(module->identity, original->identity);
    return is_same ? module->path : shelved;
}

static Symbols *look_up(const StoredModule *module, void *context)
{
    const Search *search = context;
    const char *path =
        g_path_is_absolute(module->info.path) ? choose_file(search, &module->info) : NULL;
    if (!path)
        return NULL;

    g_autofree char *chosen = g_strdup(path);
    const ReaderFile file = {chosen, module->info.path, shelf_locate, search->shelf};
    g_autoptr(GError) error = NULL;
    Symbols *symbols = reader_symbolize(search->reader, &file, module->addresses, &error);
    if (shelf_find_wanted(search->shelf) && symbols) {
        symbols_free(symbols);
        symbols = reader_symbolize(search->reader, &file, module->addresses, &error);
    }
    if (error)
        log_message("%s keeps its gaps: %s", module->info.path, error->message);
    return symbols;
}

static GArray *fill_in(const char *store_path, int64_t recording_id, char **directories,
                       Downloads downloads, GError **error)
{
    g_autoptr(Store) store = store_open(store_path, STORE_WRITE, error);
    g_autoptr(Reader) reader = store ? reader_new(error) : NULL;
    if (!reader)
        return NULL;
    g_autoptr(Shelf) shelf = shelf_new(reader, directories, &downloads);
    GArray *improvements =
        store_resymbolize(store, recording_id, look_up, &(Search){reader, shelf}, error);
    if (downloads.gave_up)
        log_message("stopped waiting for debuginfod; to try again, run profctl symbolize "
                    "--recording %" PRId64,
                    recording_id);
    return improvements;
}

void symbolize_new_recording(const char *store_path, int64_t recording_id, int interrupt)
{
    if (!debug_servers_are_set() || access(store_path, W_OK) != 0)
        return;
    if (isatty(STDERR_FILENO))
        fputs("Asking debuginfod for debug files. Ctrl-C skips that.\n", stderr);
    Downloads downloads = {.left_ns = RECORD_DOWNLOAD_SECONDS * NS_PER_SECOND,
                           .interrupt = interrupt};
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) improvements = fill_in(store_path, recording_id, NULL, downloads, &error);
    if (!improvements)
        log_message("no debug files were added: %s", error->message);
}

static int64_t find_recording(const char *store_path, const char *id_or_name, GError **error)
{
    g_autoptr(Store) store = store_open(store_path, STORE_READ, error);
    g_autoptr(GPtrArray) recordings = store ? store_read_recordings(store, error) : NULL;
    const Recording *recording = recordings ? recording_find(recordings, id_or_name, error) : NULL;
    return recording ? recording->id : 0;
}

/* False if there were none. */
static bool print_improvements(const Screen *screen, const GArray *improvements)
{
    bool any = false;
    for (guint i = 0; i < improvements->len; i++) {
        const Improvement *each = &g_array_index(improvements, Improvement, i);
        g_autofree char *count = format_count(each->improved);
        if (each->improved)
            screen_say(screen, STYLE_PLAIN, "Filled in %s address%s of %s", count,
                       each->improved == 1 ? "" : "es", each->path);
        any |= each->improved != 0;
    }
    return any;
}

static const Improvement *largest_gap(const Coverage *coverage, const GArray *improvements)
{
    for (guint i = 0; i < coverage->gaps->len; i++) {
        const char *path = g_array_index(coverage->gaps, SymbolGap, i).module->path;
        for (guint j = 0; *path != '[' && j < improvements->len; j++)
            if (g_str_equal(g_array_index(improvements, Improvement, j).path, path))
                return &g_array_index(improvements, Improvement, j);
    }
    return NULL;
}

static bool fail_unmatched(const Improvement *gap, GError **error)
{
    if (!gap->build_id)
        return fail(error,
                    "%s has no build id to match a debug file by; rebuild it with -g, and record "
                    "again",
                    gap->path);
    return fail(error,
                "found no more debug information for %s, build id %s; give --debug-dir a folder "
                "with that very build's debug files, or set DEBUGINFOD_URLS",
                gap->path, gap->build_id);
}

static bool print_outcome(const char *store_path, int64_t recording_id, const GArray *improvements,
                          GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, recording_id);
    g_autoptr(Selection) selection = selection_new(
        store_path, &(SelectionRequest){.recording = id, .may_be_empty = true}, error);
    if (!selection)
        return false;
    g_auto(Coverage) coverage = coverage_measure(selection->tree);
    g_auto(Screen) screen = screen_open(stdout);
    if (!print_improvements(&screen, improvements)) {
        const Improvement *gap = largest_gap(&coverage, improvements);
        if (gap)
            return fail_unmatched(gap, error);
        screen_say(&screen, STYLE_PLAIN, "Recording %s has nothing to fill in", id);
    }
    for (guint i = 0; i < coverage.gaps->len; i++)
        describe_gap(&screen, selection->tree, &g_array_index(coverage.gaps, SymbolGap, i));
    return true;
}

bool symbolize_recording(const StoreOptions *store, const char *id_or_name, char **directories,
                         GError **error)
{
    g_autofree char *path = store_path_choose(store, error);
    int64_t id = path ? find_recording(path, id_or_name, error) : 0;
    if (id == 0)
        return false;
    if (access(path, W_OK) != 0 && daemon_has_store(store->socket, path))
        return fail(error, "only root may change names in the daemon's store; run this with sudo");

    Downloads downloads = {.left_ns = SYMBOLIZE_DOWNLOAD_SECONDS * NS_PER_SECOND, .interrupt = -1};
    g_autoptr(GArray) improvements = fill_in(path, id, directories, downloads, error);
    return improvements && print_outcome(path, id, improvements, error);
}
