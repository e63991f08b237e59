/* Runs against real BPF maps, so it needs root. */
#include "tests/unit/unit.h"

#include "common/fd.h"
#include "daemon/kernel_tables.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

typedef struct {
    int places;
    const TableArena *arena;
    __u32 epoch;
    KernelTables *tables;
} Kernel;

static int set_up(void **state)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    auto_fd arena =
        bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32), sizeof(TableArena), 1, &options);
    if (arena < 0)
        fail_msg("cannot make a BPF map; run the tests as root");
    Kernel *kernel = *state = g_new0(Kernel, 1);
    kernel->places = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, sizeof(FileKey), sizeof(TablePlace),
                                    TABLE_FILES, NULL);
    kernel->arena = mmap(NULL, sizeof(TableArena), PROT_READ, MAP_SHARED, arena, 0);
    kernel->tables = kernel_tables_new(kernel->places, arena, &kernel->epoch, NULL);
    return 0;
}

static int tear_down(void **state)
{
    g_autofree Kernel *kernel = *state;
    kernel_tables_free(kernel->tables);
    munmap((void *)kernel->arena, sizeof(TableArena));
    return close(kernel->places);
}

/* The `offset` of the rule that the kernel would find, or 0 if the file has no table. */
static int32_t rule_at(const Kernel *kernel, uint64_t inode, uint32_t file_offset)
{
    TablePlace place;
    if (bpf_map_lookup_elem(kernel->places, &(FileKey){.inode = inode}, &place) != 0)
        return 0;
    return kernel->arena->rules[paged_table_rule(kernel->arena->words, &place, file_offset)].offset;
}

static void tables_make_way_when_the_room_runs_out_and_come_back_when_asked_for(void **state)
{
    Kernel *kernel = *state;
    /* Two such tables fit. */
    const size_t count = TABLE_WORDS * 2 / 5;
    g_autofree UnwindRow *rows = g_new0(UnwindRow, count);
    for (size_t i = 0; i < count; i++)
        rows[i].file_offset = i;
    LoadedTable loaded[4] = {0};
    const struct {
        int32_t file;
        uint32_t epoch;
        int32_t found[3];
    } steps[] = {
        {1, 0, {1, 0, 0}}, {2, 0, {1, 2, 0}}, {1, 0, {1, 2, 0}},
        {3, 1, {0, 0, 3}}, {1, 1, {1, 0, 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        int32_t file = steps[i].file;
        kernel_tables_bind(kernel->tables, &(FileKey){.inode = file},
                           &(TableContents){rows, count, &(UnwindRule){.offset = file}, 1},
                           &loaded[file]);
        assert_int_equal(kernel->epoch, steps[i].epoch);
        for (size_t other = 1; other <= 3; other++)
            assert_int_equal(rule_at(kernel, other, count), steps[i].found[other - 1]);
    }
}

/* Rows a byte apart fill a page, and rows far apart leave pages with none. */
static void every_offset_finds_the_rule_of_its_row(void **state)
{
    enum {
        MAX_ROWS = 3000
    };
    Kernel *kernel = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree UnwindRow *rows = g_new0(UnwindRow, MAX_ROWS);
    g_autofree UnwindRule *rules = g_new0(UnwindRule, MAX_ROWS);
    for (uint64_t file = 1; file <= 60; file++) {
        size_t count = file < 4 ? file : (size_t)g_rand_int_range(random, 2, MAX_ROWS);
        int unit = file % 3 ? 1 : 512, most_units = (int[]){0, 4, 60, 5000}[file % 4] / unit + 1;
        for (size_t i = 0; i < count; i++) {
            rules[i].offset = i + 1;
            uint32_t gap = unit * g_rand_int_range(random, 1, most_units + 1);
            rows[i] = (UnwindRow){i ? rows[i - 1].file_offset + gap : 0, i};
        }
        kernel_tables_bind(kernel->tables, &(FileKey){.inode = file},
                           &(TableContents){rows, count, rules, count}, &(LoadedTable){0});
        for (size_t i = 0; i < count; i++) {
            uint32_t last = i + 1 < count ? rows[i + 1].file_offset - 1 : UINT32_MAX;
            assert_int_equal(rule_at(kernel, file, rows[i].file_offset), i + 1);
            assert_int_equal(rule_at(kernel, file, last), i + 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            tables_make_way_when_the_room_runs_out_and_come_back_when_asked_for, set_up, tear_down),
        cmocka_unit_test_setup_teardown(every_offset_finds_the_rule_of_its_row, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
