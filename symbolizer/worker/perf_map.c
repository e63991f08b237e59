#include "symbolizer/worker/perf_map.h"

#include "common/error.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 1 << 16,
    TAIL_BYTES = 128,
};

typedef struct {
    uint64_t start;
    uint64_t end;
    char name[];
} Entry;

struct PerfMap {
    GTree *entries; /* none overlap */
    off_t read_bytes;
    bool in_long_line;
    /* The last bytes that were read. While they are in place, the file has only grown. */
    char tail[TAIL_BYTES];
    size_t tail_bytes;
};

/* Ranges that overlap compare as equal. */
static int compare_ranges(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const Entry *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

PerfMap *perf_map_new(void)
{
    PerfMap *map = g_new0(PerfMap, 1);
    map->entries = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
    return map;
}

void perf_map_free(PerfMap *map)
{
    g_tree_unref(map->entries);
    g_free(map);
}

static bool read_hex(char **at, uint64_t *value)
{
    if (!g_ascii_isxdigit(**at))
        return false;
    *value = g_ascii_strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks > 0;
}

static void add_line(PerfMap *map, char *line)
{
    uint64_t start, size;
    if (!read_hex(&line, &start) || !read_hex(&line, &size) || start + size <= start)
        return;
    size_t length = strnlen(g_strchomp(line), PERF_MAP_MAX_NAME_BYTES);
    if (length == 0)
        return;

    Entry *entry = g_malloc0(sizeof *entry + length + 1);
    entry->start = start;
    entry->end = start + size;
    memcpy(entry->name, line, length);
    while (g_tree_remove(map->entries, entry))
        ;
    g_tree_insert(map->entries, entry, entry);
}

/* Gives how many bytes it used. A line longer than a block is dropped. */
static size_t add_block(PerfMap *map, const char *block, size_t size)
{
    const char *line = block;
    for (const char *end; (end = memchr(line, '\n', block + size - line)); line = end + 1) {
        g_autofree char *copy = g_strndup(line, end - line);
        if (!map->in_long_line)
            add_line(map, copy);
        map->in_long_line = false;
    }
    if (line == block && size == BLOCK_BYTES) {
        map->in_long_line = true;
        return size;
    }
    return line - block;
}

static bool has_only_grown(const PerfMap *map, int fd)
{
    char tail[TAIL_BYTES];
    ssize_t size = pread(fd, tail, map->tail_bytes, map->read_bytes - map->tail_bytes);
    return size == (ssize_t)map->tail_bytes && memcmp(tail, map->tail, size) == 0;
}

bool perf_map_update(PerfMap *map, int fd, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return fail_errno(error, "cannot read its perf map");
    if (status.st_size > PERF_MAP_MAX_BYTES)
        return fail(error, "its perf map is larger than %d MB", PERF_MAP_MAX_BYTES >> 20);
    if (!has_only_grown(map, fd)) {
        g_tree_remove_all(map->entries);
        *map = (PerfMap){.entries = map->entries};
    }

    g_autofree char *block = g_malloc(BLOCK_BYTES);
    while (map->read_bytes < status.st_size) {
        ssize_t size = pread(fd, block, BLOCK_BYTES, map->read_bytes);
        size_t used = size > 0 ? add_block(map, block, size) : 0;
        if (used == 0)
            break;
        map->read_bytes += used;
        map->tail_bytes = MIN(used, TAIL_BYTES);
        memcpy(map->tail, block + used - map->tail_bytes, map->tail_bytes);
    }
    return true;
}

Location *perf_map_resolve(const PerfMap *map, uint64_t address, AddressRole role)
{
    address -= role == ROLE_CALLER;
    const Entry wanted = {address, address + 1};
    const Entry *entry = address < UINT64_MAX ? g_tree_lookup(map->entries, &wanted) : NULL;

    Location *location = location_new();
    Frame frame = {.own = true};
    if (entry) {
        location->function_start = entry->start;
        frame.function = g_strdup(entry->name);
        frame.symbol = g_strdup(entry->name);
    }
    g_array_append_val(location->frames, frame);
    return location;
}
