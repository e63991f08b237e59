#include "daemon/kernel_tables.h"

#include "common/clock.h"
#include "common/error.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static const int64_t min_clear_interval_ns = 5 * NS_PER_SECOND;

struct KernelTables {
    int places_fd;
    TableArena *arena;
    volatile __u32 *epoch;
    uint32_t words_used;
    uint32_t rules_used;
    uint32_t files_bound;
    uint32_t last_id;
    uint32_t last_dropped_id;
    int64_t cleared_at_ns;
};

KernelTables *kernel_tables_new(int places_fd, int arena_fd, volatile __u32 *epoch, GError **error)
{
    TableArena *arena = mmap(NULL, sizeof *arena, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
    if (arena == MAP_FAILED) {
        fail_errno(error, "cannot map the unwind tables");
        return NULL;
    }
    KernelTables *tables = g_new(KernelTables, 1);
    *tables = (KernelTables){.places_fd = places_fd, .arena = arena, .epoch = epoch};
    return tables;
}

void kernel_tables_free(KernelTables *tables)
{
    munmap(tables->arena, sizeof *tables->arena);
    g_free(tables);
}

static bool clear(KernelTables *tables)
{
    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns - tables->cleared_at_ns < min_clear_interval_ns)
        return false;
    tables->cleared_at_ns = now_ns;

    g_autofree FileKey *keys = g_new(FileKey, TABLE_FILES);
    size_t count = 0;
    while (count < TABLE_FILES &&
           bpf_map_get_next_key(tables->places_fd, count ? &keys[count - 1] : NULL, &keys[count]) ==
               0)
        count++;
    for (size_t i = 0; i < count; i++)
        bpf_map_delete_elem(tables->places_fd, &keys[i]);

    __atomic_add_fetch(tables->epoch, 1, __ATOMIC_SEQ_CST);
    tables->words_used = tables->rules_used = tables->files_bound = 0;
    tables->last_dropped_id = tables->last_id;
    return true;
}

/* One page before the second row's, and one after the last row's. */
static TablePlace pages_of(const TableContents *contents)
{
    if (contents->row_count == 1)
        return (TablePlace){0};
    return (TablePlace){
        .first_page = MAX(contents->rows[1].file_offset >> TABLE_PAGE_BITS, 1) - 1,
        .last_page = (contents->rows[contents->row_count - 1].file_offset >> TABLE_PAGE_BITS) + 1,
    };
}

static size_t most_words(const TableContents *contents)
{
    TablePlace pages = pages_of(contents);
    return 2 * (pages.last_page - pages.first_page + 1) + contents->row_count;
}

static bool has_room(const KernelTables *tables, const TableContents *contents, bool is_loaded)
{
    return tables->files_bound < TABLE_FILES &&
           (is_loaded || (most_words(contents) <= TABLE_WORDS - tables->words_used &&
                          contents->rule_count <= TABLE_RULES - tables->rules_used));
}

static TablePlace append(KernelTables *tables, const TableContents *contents)
{
    TablePlace place = pages_of(contents);
    place.id = ++tables->last_id;
    place.first_word = tables->words_used;

    __u32 *words = tables->arena->words;
    __u32 *index = words + place.first_word;
    uint32_t next = place.first_word + (place.last_page - place.first_page + 2);
    const UnwindRow *row = contents->rows, *last = row + contents->row_count - 1;
    for (uint64_t page = place.first_page; page <= place.last_page; page++) {
        *index++ = next;
        if (row < last && row[1].file_offset == page << TABLE_PAGE_BITS)
            row++;
        words[next++] = tables->rules_used + row->rule;
        for (; row < last && row[1].file_offset >> TABLE_PAGE_BITS == page; row++)
            words[next++] =
                row[1].file_offset << ROW_RULE_BITS | (tables->rules_used + row[1].rule);
    }
    *index = tables->words_used = next;

    memcpy(tables->arena->rules + tables->rules_used, contents->rules,
           contents->rule_count * sizeof(UnwindRule));
    tables->rules_used += contents->rule_count;
    return place;
}

void kernel_tables_bind(KernelTables *tables, const FileKey *file, const TableContents *contents,
                        LoadedTable *loaded)
{
    bool is_loaded = loaded->place.id > tables->last_dropped_id;
    if (is_loaded && memcmp(file, &loaded->file, sizeof *file) == 0)
        return;
    if (most_words(contents) > TABLE_WORDS || contents->rule_count > TABLE_RULES)
        return;
    if (!has_room(tables, contents, is_loaded) && !clear(tables))
        return;

    if (loaded->place.id <= tables->last_dropped_id)
        loaded->place = append(tables, contents);
    if (bpf_map_update_elem(tables->places_fd, file, &loaded->place, BPF_ANY) == 0) {
        loaded->file = *file;
        tables->files_bound++;
    }
}
