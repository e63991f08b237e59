#include "daemon/kernel_tables.h"

#include "common/clock.h"
#include "common/error.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static const int64_t min_clear_interval_ns = 5 * NS_PER_SECOND;

struct KernelTables {
    int places_fd;
    UnwindRow *rows;
    UnwindRule *rules;
    volatile __u32 *epoch;
    uint32_t rows_used;
    uint32_t rules_used;
    uint32_t files_bound;
    uint32_t last_id;
    uint32_t last_dropped_id;
    int64_t cleared_at_ns;
};

KernelTables *kernel_tables_new(int places_fd, int rows_fd, int rules_fd, volatile __u32 *epoch,
                                GError **error)
{
    const int access = PROT_READ | PROT_WRITE;
    KernelTables *tables = g_new(KernelTables, 1);
    *tables = (KernelTables){
        .places_fd = places_fd,
        .rows = mmap(NULL, TABLE_ROWS * sizeof(UnwindRow), access, MAP_SHARED, rows_fd, 0),
        .rules = mmap(NULL, TABLE_RULES * sizeof(UnwindRule), access, MAP_SHARED, rules_fd, 0),
        .epoch = epoch,
    };
    if (tables->rows != MAP_FAILED && tables->rules != MAP_FAILED)
        return tables;
    fail_errno(error, "cannot map the unwind tables");
    kernel_tables_free(tables);
    return NULL;
}

void kernel_tables_free(KernelTables *tables)
{
    if (tables->rows != MAP_FAILED)
        munmap(tables->rows, TABLE_ROWS * sizeof(UnwindRow));
    if (tables->rules != MAP_FAILED)
        munmap(tables->rules, TABLE_RULES * sizeof(UnwindRule));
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
    tables->rows_used = tables->rules_used = tables->files_bound = 0;
    tables->last_dropped_id = tables->last_id;
    return true;
}

static bool has_room(const KernelTables *tables, const TableContents *contents, bool is_loaded)
{
    return tables->files_bound < TABLE_FILES &&
           (is_loaded || (contents->row_count <= TABLE_ROWS - tables->rows_used &&
                          contents->rule_count <= TABLE_RULES - tables->rules_used));
}

static TablePlace append(KernelTables *tables, const TableContents *contents)
{
    TablePlace place = {++tables->last_id, tables->rows_used, contents->row_count,
                        tables->rules_used};
    memcpy(tables->rows + place.first_row, contents->rows, contents->row_count * sizeof(UnwindRow));
    memcpy(tables->rules + place.first_rule, contents->rules,
           contents->rule_count * sizeof(UnwindRule));
    tables->rows_used += contents->row_count;
    tables->rules_used += contents->rule_count;
    return place;
}

void kernel_tables_bind(KernelTables *tables, const FileKey *file, const TableContents *contents,
                        LoadedTable *loaded)
{
    bool is_loaded = loaded->place.id > tables->last_dropped_id;
    if (is_loaded && memcmp(file, &loaded->file, sizeof *file) == 0)
        return;
    if (contents->row_count > TABLE_ROWS || contents->rule_count > TABLE_RULES)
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
