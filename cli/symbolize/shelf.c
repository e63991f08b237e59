#include "cli/symbolize/shelf.h"

#include "cli/caller.h"
#include "symbolizer/symbolizer.h"

#include <fts.h>

/* By one request: a debug file, and the file that dwz shares. */
#define MOST_WANTED 2

struct Shelf {
    Reader *reader;
    Downloads *downloads;
    GHashTable *by_build_id; /* to a path */
    GHashTable *by_name;     /* from a path's last part to the path, for files without a build id */
    GHashTable *sought;      /* build ids */
    GPtrArray *wanted;       /* build ids */
};

static GPtrArray *list_files(char **directories)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(CallerRights) rights = caller_rights_take(NULL);
    FTS *tree = rights && directories
                    ? fts_open(directories, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
                    : NULL;
    if (!tree)
        return paths;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        char *path = entry->fts_info == FTS_F || entry->fts_info == FTS_SL
                         ? realpath(entry->fts_path, NULL)
                         : NULL;
        if (path)
            g_ptr_array_add(paths, path);
    }
    fts_close(tree);
    return paths;
}

static SymbolLevel level_of(const Shelf *shelf, const char *path)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(AddressQuery));
    g_autoptr(Symbols) symbols =
        reader_symbolize(shelf->reader, &(ReaderFile){.path = path, .ran_as = path}, none, NULL);
    return symbols ? symbols->level : SYMBOLS_NONE;
}

/* A stripped binary and its debug file have the same build id. */
static void add_file(Shelf *shelf, const char *path)
{
    g_autoptr(Description) file = path ? reader_describe(shelf->reader, path) : NULL;
    if (!file)
        return;
    if (!file->build_id) {
        g_hash_table_insert(shelf->by_name, g_path_get_basename(path), g_strdup(path));
        return;
    }
    const char *rival = g_hash_table_lookup(shelf->by_build_id, file->build_id);
    if (!rival || level_of(shelf, path) > level_of(shelf, rival))
        g_hash_table_insert(shelf->by_build_id, g_strdup(file->build_id), g_strdup(path));
}

Shelf *shelf_new(Reader *reader, char **directories, Downloads *downloads)
{
    Shelf *shelf = g_new(Shelf, 1);
    *shelf = (Shelf){
        .reader = reader,
        .downloads = downloads,
        .by_build_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .sought = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .wanted = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(GPtrArray) paths = list_files(directories);
    for (guint i = 0; i < paths->len; i++)
        add_file(shelf, paths->pdata[i]);
    return shelf;
}

void shelf_free(Shelf *shelf)
{
    g_hash_table_unref(shelf->by_build_id);
    g_hash_table_unref(shelf->by_name);
    g_hash_table_unref(shelf->sought);
    g_ptr_array_unref(shelf->wanted);
    g_free(shelf);
}

static bool has_lines(const Shelf *shelf, const char *build_id)
{
    const char *path = g_hash_table_lookup(shelf->by_build_id, build_id);
    return path && level_of(shelf, path) == SYMBOLS_LINES;
}

/* Looks beyond the folders, once for each build. */
static void seek(Shelf *shelf, const char *build_id)
{
    if (!g_regex_match_simple("^[0-9a-f]{4,128}$", build_id, G_REGEX_RAW, 0) ||
        !g_hash_table_add(shelf->sought, g_strdup(build_id)))
        return;
    g_autofree char *installed =
        g_strdup_printf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    add_file(shelf, installed);
    if (!has_lines(shelf, build_id)) {
        g_autofree char *cached = download_debug_file(shelf->downloads, build_id);
        g_autofree char *path = cached ? g_canonicalize_filename(cached, NULL) : NULL;
        add_file(shelf, path);
    }
}

const char *shelf_find(Shelf *shelf, const char *build_id)
{
    seek(shelf, build_id);
    return g_hash_table_lookup(shelf->by_build_id, build_id);
}

char *shelf_locate(const char *name, void *context)
{
    Shelf *shelf = context;
    if (g_str_has_prefix(name, DEBUGINFOD_PREFIX)) {
        const char *build_id = name + strlen(DEBUGINFOD_PREFIX);
        const char *path = g_hash_table_lookup(shelf->by_build_id, build_id);
        if (!path && shelf->wanted->len < MOST_WANTED)
            g_ptr_array_add(shelf->wanted, g_strdup(build_id));
        return g_strdup(path);
    }
    /* The worker asks for each name directly in the system's folder, among other places. */
    const char *shelved =
        g_str_has_prefix(name, SYSTEM_DEBUG_DIRECTORY "/")
            ? g_hash_table_lookup(shelf->by_name, name + sizeof SYSTEM_DEBUG_DIRECTORY)
            : NULL;
    return g_strdup(shelved ?: name);
}

bool shelf_find_wanted(Shelf *shelf)
{
    bool found = false;
    for (guint i = 0; i < shelf->wanted->len; i++)
        found |= shelf_find(shelf, shelf->wanted->pdata[i]) != NULL;
    g_ptr_array_set_size(shelf->wanted, 0);
    return found;
}
