#include "cli/annotate/code_finder.h"

#include "common/error.h"
#include "store/read/code.h"

void code_finder_clear(CodeFinder *finder)
{
    g_clear_pointer(&finder->store, store_close);
    g_clear_pointer(&finder->reader, reader_free);
}

/* The daemon stores an identity with the file's owner and change time after it. */
static bool is_same_build(const ProfileModule *module, const Description *found)
{
    if (module->build_id)
        return g_strcmp0(module->build_id, found->build_id) == 0;
    return module->identity && found->identity &&
           g_str_has_prefix(module->identity, found->identity);
}

static bool check_binary(CodeFinder *finder, const ProfileModule *module, GError **error)
{
    if (!module->path || !g_path_is_absolute(module->path))
        return fail(error, "%s is not a file, and the store has no copy of it; use profctl report",
                    module->path ?: "it");
    if (!finder->reader && !(finder->reader = reader_new(error)))
        return false;
    g_autoptr(Description) found = reader_describe(finder->reader, module->path);
    if (found && is_same_build(module, found))
        return true;
    return fail(
        error, "the store has no copy, and %s %s; put the sampled build there, or record with --db",
        module->path, found ? "is another build now" : "is gone or unreadable");
}

static char *locate_as_named(const char *name, void *context G_GNUC_UNUSED)
{
    return g_strdup(name);
}

static GBytes *find_packed(CodeFinder *finder, const ProfileModule *module, uint64_t address,
                           GError **error)
{
    const Selection *selection = finder->selection;
    if (!finder->store && !(finder->store = store_open(selection->store_path, STORE_READ, error)))
        return NULL;
    GError *failure = NULL;
    GBytes *packed =
        store_read_code(finder->store, selection->recordings, module, address, &failure);
    if (failure)
        g_propagate_error(error, failure);
    if (packed || failure)
        return packed;

    bool is_again = finder->checked == module;
    finder->checked = is_again || check_binary(finder, module, error) ? module : NULL;
    const ReaderFile file = {module->path, module->path, locate_as_named, NULL};
    return finder->checked ? reader_read_code(finder->reader, &file, is_again, address, error)
                           : NULL;
}

FunctionCode *code_finder_load(const ProfileModule *module, uint64_t address, void *context,
                               GError **error)
{
    g_autoptr(GBytes) packed = find_packed(context, module, address, error);
    return packed ? function_code_unpack(packed, error) : NULL;
}
