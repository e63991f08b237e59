#include "symbolizer/worker/open_files.h"

#include "common/clock.h"
#include "common/error.h"
#include "symbolizer/places/finder.h"
#include "symbolizer/worker/perf_map.h"
#include "symbolizer/worker/read_code.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/stat.h>

enum {
    MAX_OPEN_FILES = 32,
};
static const int64_t idle_ns = 30 * NS_PER_SECOND;
/* Past this, a file is closed to make room for the next, however recently it was used. */
static const size_t heap_budget_bytes = 256 << 20;

/* One of the two readers is set. */
typedef struct {
    uint64_t key;
    int64_t used_ns;
    bool stays_when_idle;
    Symbolizer *elf;
    PerfMap *perf_map;
    PlaceFinder *places; /* NULL until needed */
} OpenFile;

struct OpenFiles {
    const DebugFiles *debug_files;
    GQueue recent; /* most recent first */
};

static void open_file_free(void *pointer)
{
    OpenFile *file = pointer;
    g_clear_pointer(&file->places, place_finder_free);
    g_clear_pointer(&file->elf, symbolizer_free);
    g_clear_pointer(&file->perf_map, perf_map_free);
    g_free(file);
}

OpenFiles *open_files_new(const DebugFiles *debug_files)
{
    OpenFiles *files = g_new0(OpenFiles, 1);
    files->debug_files = debug_files;
    return files;
}

void open_files_free(OpenFiles *files)
{
    g_queue_clear_full(&files->recent, open_file_free);
    g_free(files);
}

static bool is_crowded(const OpenFiles *files)
{
    struct mallinfo2 heap = mallinfo2();
    return files->recent.length >= MAX_OPEN_FILES ||
           (files->recent.length > 0 && heap.uordblks + heap.hblkhd > heap_budget_bytes);
}

/* It is in nearly every stack, and its debug file takes long to read again. This process has it
 * mapped anyway, so keeping it holds no other disk space and no other mount. */
static bool is_own_libc(int fd)
{
    Dl_info libc;
    struct stat own, given;
    return dladdr((void *)malloc_trim, &libc) && stat(libc.dli_fname, &own) == 0 &&
           fstat(fd, &given) == 0 && own.st_dev == given.st_dev && own.st_ino == given.st_ino;
}

static OpenFile *take_or_open(OpenFiles *files, const RequestedFile *wanted, GError **error)
{
    for (GList *link = files->recent.head; link; link = link->next) {
        OpenFile *file = link->data;
        if (file->key == wanted->key) {
            g_queue_delete_link(&files->recent, link);
            return file;
        }
    }
    while (is_crowded(files))
        open_file_free(g_queue_pop_tail(&files->recent));

    OpenFile file = {.key = wanted->key, .stays_when_idle = is_own_libc(wanted->fd)};
    if (wanted->format == FORMAT_PERF_MAP) {
        file.perf_map = perf_map_new();
    } else {
        file.elf = symbolizer_new(wanted->fd, wanted->path, files->debug_files, error);
        if (!file.elf)
            return NULL;
    }
    return g_memdup2(&file, sizeof file);
}

static OpenFile *use(OpenFiles *files, const RequestedFile *wanted, GError **error)
{
    OpenFile *file = take_or_open(files, wanted, error);
    if (file) {
        file->used_ns = clock_now_ns(CLOCK_MONOTONIC);
        g_queue_push_head(&files->recent, file);
    }
    return file;
}

static Location *resolve(const OpenFile *file, uint64_t address, AddressRole role)
{
    if (file->perf_map)
        return perf_map_resolve(file->perf_map, address, role);
    return symbolizer_resolve(file->elf, address, role);
}

Symbols *open_files_symbolize(OpenFiles *files, const RequestedFile *file, GVariant *addresses,
                              GError **error)
{
    const OpenFile *open = use(files, file, error);
    if (!open || (open->perf_map && !perf_map_update(open->perf_map, file->fd, error)))
        return NULL;

    Symbols *symbols = symbols_new();
    GVariantIter queries;
    g_variant_iter_init(&queries, addresses);
    uint64_t address;
    uint32_t role;
    while (g_variant_iter_next(&queries, "(tu)", &address, &role))
        g_ptr_array_add(symbols->locations, resolve(open, address, role));

    symbols->level = open->elf ? symbolizer_level(open->elf) : SYMBOLS_FUNCTIONS;
    symbols->missing_file = open->elf ? g_strdup(symbolizer_missing_file(open->elf)) : NULL;
    return symbols;
}

GBytes *open_files_read_code(OpenFiles *files, const RequestedFile *file, GVariant *addresses,
                             GError **error)
{
    if (file->format != FORMAT_ELF || g_variant_n_children(addresses) != 1) {
        fail(error, "the request is malformed");
        return NULL;
    }
    uint64_t address;
    g_variant_get_child(addresses, 0, "(tu)", &address, NULL);
    const OpenFile *open = use(files, file, error);
    return open ? read_code(open->elf, address, error) : NULL;
}

GBytes *open_files_find_places(OpenFiles *files, const RequestedFile *file, GVariant *question,
                               GError **error)
{
    PlaceQuestion asked;
    if (file->format != FORMAT_ELF || !place_question_decode(question, &asked)) {
        fail(error, "the request is malformed");
        return NULL;
    }
    OpenFile *open = use(files, file, error);
    if (!open)
        return NULL;
    if (!open->places)
        open->places = place_finder_new(open->elf);
    g_autoptr(PlaceAnswer) answer = place_finder_answer(open->places, &asked);
    return place_answer_encode(answer);
}

bool open_files_close_idle(OpenFiles *files)
{
    int64_t before_ns = clock_now_ns(CLOCK_MONOTONIC) - idle_ns;
    size_t count = files->recent.length;
    bool has_more = false, kept_one = false;
    for (GList *link = files->recent.head, *next; link; link = next) {
        next = link->next;
        OpenFile *file = link->data;
        if (file->stays_when_idle && !kept_one) {
            kept_one = true;
        } else if (file->used_ns >= before_ns) {
            has_more = true;
        } else {
            g_queue_delete_link(&files->recent, link);
            open_file_free(file);
        }
    }
    if (files->recent.length < count)
        malloc_trim(0);
    return has_more;
}
