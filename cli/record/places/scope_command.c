/* Finds the binaries of a command that has not started, in the order that ld.so(8) gives. */
#include "cli/record/places/scope.h"

#include "analysis/names.h"
#include "cli/record/places/library_cache.h"
#include "common/fd.h"
#include "common/files.h"
#include "symbolizer/debug_open.h"

#define DEFAULT_FOLDERS                                                                            \
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"
#define HARDWARE_FOLDER "/glibc-hwcaps/"

enum {
    MAX_LOADED = 1024,
    MAX_LAUNCHERS = 8,
    MAX_SCRIPT_LINE_BYTES = 256,
};

typedef struct Loaded {
    ScopeBinary *binary;
    char *origin; /* its folder as it was found, before links are resolved */
    const struct Loaded *needed_by;
} Loaded;

typedef struct {
    Scope *scope;
    GHashTable *cache;
    GStrv environment;
    GPtrArray *loaded; /* of Loaded */
    GHashTable *names; /* that need no search any more */
} Loader;

static void loaded_free(void *pointer)
{
    Loaded *loaded = pointer;
    g_free(loaded->origin);
    g_free(loaded);
}

static bool load(Loader *loader, const char *path, const Loaded *needed_by)
{
    ScopeBinary *binary =
        loader->loaded->len < MAX_LOADED ? scope_add_path(loader->scope, path) : NULL;
    if (!binary)
        return false;
    binary->is_in_target = true;
    if (binary->links->soname)
        g_hash_table_add(loader->names, g_strdup(binary->links->soname));
    const Loaded loaded = {binary, g_path_get_dirname(needed_by ? path : binary->path), needed_by};
    g_ptr_array_add(loader->loaded, g_memdup2(&loaded, sizeof loaded));
    return true;
}

static char *expand(const char *text, const Loaded *owner)
{
    const char *const tokens[][2] = {
        {"${ORIGIN}", owner->origin},       {"$ORIGIN", owner->origin},
        {"${LIB}", "lib/x86_64-linux-gnu"}, {"$LIB", "lib/x86_64-linux-gnu"},
        {"${PLATFORM}", "x86_64"},          {"$PLATFORM", "x86_64"},
    };
    GString *expanded = g_string_new(*text ? text : ".");
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
        g_string_replace(expanded, tokens[i][0], tokens[i][1], 0);
    return g_string_free(expanded, false);
}

/* Builds for newer processors are all taken. A probe in one that is not loaded is never hit. */
static bool search(Loader *loader, const char *list, const Loaded *owner, const char *name,
                   const Loaded *needed_by)
{
    g_auto(GStrv) folders = g_strsplit(list ?: "", ":", -1);
    for (size_t i = 0; folders[i]; i++) {
        g_autofree char *folder = expand(folders[i], owner);
        for (int level = 4; level >= 2; level--) {
            g_autofree char *tuned =
                g_strdup_printf("%s" HARDWARE_FOLDER "x86-64-v%d/%s", folder, level, name);
            load(loader, tuned, needed_by);
        }
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (load(loader, path, needed_by))
            return true;
    }
    return false;
}

static bool search_cache(Loader *loader, const char *name, const Loaded *needed_by)
{
    const GPtrArray *paths = g_hash_table_lookup(loader->cache, name);
    for (size_t i = 0; paths && i < paths->len; i++)
        if (load(loader, paths->pdata[i], needed_by) && !strstr(paths->pdata[i], HARDWARE_FOLDER))
            return true;
    return false;
}

static void load_needed(Loader *loader, const char *name, const Loaded *needed_by)
{
    const Links *links = needed_by->binary->links;
    if (!g_hash_table_add(loader->names, g_strdup(name)))
        return;
    if (strchr(name, '/')) {
        g_autofree char *path = expand(name, needed_by);
        load(loader, path, needed_by);
        return;
    }
    for (const Loaded *owner = needed_by; owner && !links->runpath; owner = owner->needed_by)
        if (!owner->binary->links->runpath &&
            search(loader, owner->binary->links->rpath, owner, name, needed_by))
            return;
    const char *library_path = g_environ_getenv(loader->environment, "LD_LIBRARY_PATH");
    if (!search(loader, library_path, loader->loaded->pdata[0], name, needed_by) &&
        !search(loader, links->runpath, needed_by, name, needed_by) &&
        !search_cache(loader, name, needed_by))
        search(loader, DEFAULT_FOLDERS, needed_by, name, needed_by);
}

static void load_list(Loader *loader, const char *list)
{
    g_auto(GStrv) names = g_strsplit_set(list ?: "", ": \t\n", -1);
    for (size_t i = 0; names[i]; i++)
        if (*names[i])
            load_needed(loader, names[i], loader->loaded->pdata[0]);
}

static void add_program(Scope *scope, const char *path, GStrv environment)
{
    g_autoptr(GPtrArray) loaded = g_ptr_array_new_with_free_func(loaded_free);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cache = library_cache_read();
    Loader loader = {scope, cache, environment, loaded, names};
    if (!load(&loader, path, NULL))
        return;
    const Loaded *program = loaded->pdata[0];
    if (!program->binary->links->interpreter)
        return;
    load(&loader, program->binary->links->interpreter, program);
    g_autofree char *preloaded = file_read("/etc/ld.so.preload");
    load_list(&loader, g_environ_getenv(environment, "LD_PRELOAD"));
    load_list(&loader, preloaded);
    for (size_t i = 0; i < loaded->len; i++) {
        const Loaded *object = loaded->pdata[i];
        for (size_t j = 0; j < object->binary->links->needed->len; j++)
            load_needed(&loader, object->binary->links->needed->pdata[j], object);
    }
}

/* The words of a script's #! line, or NULL. */
static GStrv read_interpreter(const char *path)
{
    char line[MAX_SCRIPT_LINE_BYTES + 1] = {0};
    auto_fd fd = debug_open_directly(path, NULL);
    if (fd < 0 || read(fd, line, MAX_SCRIPT_LINE_BYTES) < 0 || !g_str_has_prefix(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return g_strsplit_set(g_strstrip(line + strlen("#!")), " \t", -1);
}

/* The command that a launcher runs, or NULL. Settings on the way there go into `environment`. */
static GStrv find_launched(char *const *command, GStrv *environment)
{
    static const char *const launchers[] = {
        "chrt",    "env",     "ionice", "mpiexec", "mpirun",  "nice", "nohup",   "numactl",
        "prlimit", "setarch", "setsid", "stdbuf",  "taskset", "time", "timeout", NULL,
    };
    if (!g_strv_contains(launchers, name_base(command[0])))
        return NULL;
    for (command++; *command; command++) {
        g_auto(GStrv) setting = g_strsplit(*command, "=", 2);
        g_autofree char *path = g_find_program_in_path(*command);
        if (path)
            return g_strdupv((GStrv)command);
        if (g_strv_length(setting) == 2 && g_str_has_prefix(setting[0], "LD_"))
            *environment = g_environ_setenv(*environment, setting[0], setting[1], true);
    }
    return NULL;
}

void scope_add_command(Scope *scope, char *const *command)
{
    g_auto(GStrv) environment = g_get_environ();
    g_auto(GStrv) words = g_strdupv((GStrv)command);
    for (int depth = 0; words && *words && depth < MAX_LAUNCHERS; depth++) {
        g_autofree char *path = g_find_program_in_path(*words);
        GStrv next = path ? read_interpreter(path) ?: find_launched(words, &environment) : NULL;
        if (path && !next)
            add_program(scope, path, environment);
        g_strfreev(words);
        words = next;
    }
}
