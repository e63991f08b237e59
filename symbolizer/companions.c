#include "symbolizer/companions.h"

#include "common/fd.h"
#include "symbolizer/paths.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

struct Companions {
    ElfFile *binary;
    char *binary_directory;
    int (*open)(const char *path, void *context);
    void *context;
    GStrv directories;
    char *missing;
};

/* What proves a file to be the right one: the build id if there is one, and else the checksum. */
typedef struct {
    const char *build_id;
    uint32_t checksum;
} Identity;

Companions *companions_new(ElfFile *binary, const DebugFiles *debug_files)
{
    Companions *companions = g_new0(Companions, 1);
    companions->binary = binary;
    companions->binary_directory = g_path_get_dirname(elf_file_path(binary));
    g_autoptr(GStrvBuilder) directories = g_strv_builder_new();
    if (debug_files) {
        companions->open = debug_files->open;
        companions->context = debug_files->context;
        if (debug_files->directories)
            g_strv_builder_addv(directories, (const char **)debug_files->directories);
    }
    g_strv_builder_add(directories, SYSTEM_DEBUG_DIRECTORY);
    companions->directories = g_strv_builder_end(directories);
    return companions;
}

void companions_free(Companions *companions)
{
    g_free(companions->binary_directory);
    g_strfreev(companions->directories);
    g_free(companions->missing);
    g_free(companions);
}

void companions_note_missing(Companions *companions, const char *path)
{
    if (!companions->missing)
        companions->missing = g_strdup(path);
}

const char *companions_missing(const Companions *companions)
{
    return companions->missing;
}

ElfFile *companions_open(Companions *companions, const char *path)
{
    auto_fd fd = companions->open ? companions->open(path, companions->context) : -1;
    return fd < 0 ? NULL : elf_file_new(fd, path, NULL);
}

/* DWARF 5's link, which the supplement itself also carries, with no name. Gives the checksum that
 * serves as its build id. */
static Cursor read_standard_link(ElfFile *file, const char **name)
{
    Cursor link = elf_file_section(file, ".debug_sup");
    cursor_bytes(&link, 3); /* the version, and whether this file is the supplement */
    *name = cursor_string(&link, PATH_MAX);
    return cursor_take(&link, cursor_uleb128(&link));
}

static bool has_identity(ElfFile *file, Identity identity)
{
    if (identity.build_id) {
        const char *name;
        g_autofree char *checksum = build_id_to_text(read_standard_link(file, &name));
        const char *id = name && !*name ? checksum : elf_file_build_id(file);
        return g_strcmp0(id, identity.build_id) == 0;
    }
    Cursor contents = elf_file_contents(file);
    return libdeflate_crc32(0, contents.at, cursor_left(&contents)) == identity.checksum;
}

static bool has_dwarf(const ElfFile *file)
{
    return elf_file_find_section(file, ".debug_info", NULL) ||
           elf_file_find_section(file, ".debug_str", NULL);
}

/* The first match with DWARF, or else the first with a symbol table. */
static ElfFile *open_best(Companions *companions, GPtrArray *paths, Identity identity)
{
    if (identity.build_id)
        g_ptr_array_add(paths, g_strconcat(DEBUGINFOD_PREFIX, identity.build_id, NULL));
    g_autoptr(ElfFile) symbols_only = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(ElfFile) file = companions_open(companions, paths->pdata[i]);
        if (!file || !has_identity(file, identity))
            continue;
        if (has_dwarf(file))
            return g_steal_pointer(&file);
        if (!symbols_only && elf_file_find_section(file, ".symtab", NULL))
            symbols_only = g_steal_pointer(&file);
    }
    return g_steal_pointer(&symbols_only);
}

static void add_build_id_paths(const Companions *companions, GPtrArray *paths, const char *id)
{
    for (char **directory = companions->directories; id && *directory; directory++)
        g_ptr_array_add(paths,
                        g_strdup_printf("%s/.build-id/%.2s/%s.debug", *directory, id, id + 2));
}

/* The name's last part in each debug directory, bare and under the binary's own path. */
static void add_named_paths(const Companions *companions, GPtrArray *paths, const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    for (char **directory = companions->directories; *directory; directory++) {
        g_ptr_array_add(paths, g_build_filename(*directory, base, NULL));
        g_ptr_array_add(paths,
                        g_build_filename(*directory, companions->binary_directory, base, NULL));
    }
}

ElfFile *companions_open_debug_file(Companions *companions)
{
    const char *beside = companions->binary_directory;
    Identity identity = {.build_id = elf_file_build_id(companions->binary)};
    const char *link =
        dwelf_elf_gnu_debuglink(elf_file_elf(companions->binary), &identity.checksum);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_build_id_paths(companions, paths, identity.build_id);
    if (link) {
        g_ptr_array_add(paths, g_build_filename(beside, link, NULL));
        g_ptr_array_add(paths, g_build_filename(beside, ".debug", link, NULL));
        add_named_paths(companions, paths, link);
    }
    if (identity.build_id) {
        const char *path = elf_file_path(companions->binary);
        g_autofree char *suffixed = g_strconcat(path, ".debug", NULL);
        add_named_paths(companions, paths, suffixed);
        add_named_paths(companions, paths, path);
    }
    ElfFile *file = open_best(companions, paths, identity);
    if (!file && link)
        companions_note_missing(companions, link);
    return file;
}

ElfFile *companions_open_supplement(Companions *companions, ElfFile *debug_file)
{
    Cursor link = elf_file_section(debug_file, ".gnu_debugaltlink");
    const char *name = cursor_string(&link, PATH_MAX);
    if (!name)
        link = read_standard_link(debug_file, &name);
    if (!name || cursor_left(&link) < 2)
        return NULL;
    g_autofree char *build_id = build_id_to_text(link);
    g_autofree char *beside = g_path_get_dirname(elf_file_path(debug_file));

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, path_join(beside, name));
    add_build_id_paths(companions, paths, build_id);
    g_autofree char *base = g_path_get_basename(name);
    g_ptr_array_add(paths, path_join(beside, base));
    add_named_paths(companions, paths, name);
    /* A debug package that was unpacked somewhere else. */
    if (g_str_has_prefix(name, SYSTEM_DEBUG_DIRECTORY "/"))
        for (char **directory = companions->directories; *directory; directory++)
            g_ptr_array_add(paths,
                            g_strconcat(*directory, name + strlen(SYSTEM_DEBUG_DIRECTORY), NULL));

    ElfFile *file = open_best(companions, paths, (Identity){.build_id = build_id});
    if (!file)
        companions_note_missing(companions, name);
    return file;
}

GStrv companions_split_paths(const Companions *companions, const char *directory, const char *name)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autofree char *base = g_path_get_basename(name);
    g_ptr_array_add(paths, path_join(directory, name));
    g_ptr_array_add(paths, path_join(companions->binary_directory, name));
    g_ptr_array_add(paths, path_join(companions->binary_directory, base));
    add_named_paths(companions, paths, name);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}

GStrv companions_package_paths(const Companions *companions)
{
    GPtrArray *paths = g_ptr_array_new();
    char *package = g_strconcat(elf_file_path(companions->binary), ".dwp", NULL);
    g_ptr_array_add(paths, package);
    add_named_paths(companions, paths, package);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}
