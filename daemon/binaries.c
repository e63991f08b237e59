#include "daemon/binaries.h"

#include "common/clock.h"

enum {
    MAX_UNUSED = 256,
};
static const int64_t keep_unused_ns = 10 * NS_PER_SECOND;

/* The first four are its key. */
typedef struct {
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    const char *path; /* the binary's */
    Binary *binary;
    int64_t used_ns;
} Entry;

struct Binaries {
    Readers readers;
    GHashTable *files; /* a set of Entry */
    size_t sweep_at_size;
    Binary *kernel;
    Binary *vdso;
};

static unsigned entry_hash(const void *pointer)
{
    const Entry *entry = pointer;
    return entry->inode * 31 + entry->device;
}

static gboolean entry_equal(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return a->inode == b->inode && a->device == b->device && a->generation == b->generation &&
           g_str_equal(a->path, b->path);
}

static void entry_free(void *pointer)
{
    Entry *entry = pointer;
    binary_unref(entry->binary);
    g_free(entry);
}

Binaries *binaries_new(sd_event *loop, int kernel_names_fd,
                       void (*on_ready)(Binary *binary, void *context), void *context,
                       GError **error)
{
    g_autoptr(Worker) tables = worker_new(loop, WORKER_URGENT, error);
    Worker *symbols = tables ? worker_new(loop, WORKER_ORDINARY, error) : NULL;
    if (!symbols)
        return NULL;

    Binaries *binaries = g_new(Binaries, 1);
    binaries->readers =
        (Readers){g_steal_pointer(&tables), symbols, kernel_names_fd, on_ready, context};
    binaries->files = g_hash_table_new_full(entry_hash, entry_equal, entry_free, NULL);
    binaries->sweep_at_size = MAX_UNUSED;
    binaries->kernel = binary_new_kernel(&binaries->readers);
    binaries->vdso = binary_new_vdso(&binaries->readers);
    return binaries;
}

void binaries_free(Binaries *binaries)
{
    worker_free(binaries->readers.tables);
    worker_free(binaries->readers.symbols);
    g_hash_table_unref(binaries->files);
    binary_unref(binaries->kernel);
    binary_unref(binaries->vdso);
    g_free(binaries);
}

const Readers *binaries_readers(const Binaries *binaries)
{
    return &binaries->readers;
}

Binary *binaries_kernel(const Binaries *binaries)
{
    return binaries->kernel;
}

static void forget_unused_before(Binaries *binaries, int64_t time_ns)
{
    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    GHashTableIter entries;
    Entry *entry;
    g_hash_table_iter_init(&entries, binaries->files);
    while (g_hash_table_iter_next(&entries, NULL, (void **)&entry)) {
        if (!binary_has_one_reference(entry->binary))
            entry->used_ns = now_ns;
        else if (entry->used_ns < time_ns)
            g_hash_table_iter_remove(&entries);
    }
    binaries->sweep_at_size = g_hash_table_size(binaries->files) + MAX_UNUSED;
}

void binaries_forget_unused(Binaries *binaries)
{
    forget_unused_before(binaries, clock_now_ns(CLOCK_MONOTONIC) - keep_unused_ns);
}

static bool is_anonymous(const MappedFile *file)
{
    return file->inode == 0 || g_str_has_prefix(file->path, "/anon_hugepage") ||
           g_str_has_prefix(file->path, "/dev/zero");
}

Binary *binaries_for_mapping(Binaries *binaries, const MappedFile *file)
{
    if (file->inode == 0 && g_str_equal(file->path, "[vdso]"))
        return file->start >> 32 ? binary_ref(binaries->vdso) : NULL;
    if (is_anonymous(file))
        return NULL;

    MappedFile named = *file;
    g_autofree char *shortened = NULL;
    if (g_str_has_suffix(file->path, " (deleted)"))
        named.path = shortened = g_strndup(file->path, strlen(file->path) - strlen(" (deleted)"));

    const Entry key = {file->device, file->inode, file->generation, named.path, NULL, 0};
    Entry *entry = g_hash_table_lookup(binaries->files, &key);
    if (!entry || !binary_is_current(entry->binary, file->mapped_ns)) {
        if (g_hash_table_size(binaries->files) >= binaries->sweep_at_size)
            forget_unused_before(binaries, INT64_MAX);
        entry = g_memdup2(&key, sizeof key);
        entry->binary = binary_new_file(&binaries->readers, &named);
        entry->path = binary_module(entry->binary)->path;
        g_hash_table_add(binaries->files, entry);
    }
    entry->used_ns = clock_now_ns(CLOCK_MONOTONIC);
    return binary_ref(entry->binary);
}
