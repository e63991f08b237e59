/* Runs against real BPF maps, so it needs root. */
#include "tests/unit/unit.h"

#include "common/fd.h"
#include "daemon/kernel_tables.h"

#include <bpf/bpf.h>

static int create_array(size_t value_bytes, size_t count)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    return bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32), value_bytes, count, &options);
}

/* What the kernel would find in the last row of this file's table, or 0 if it has none. */
static uint32_t last_row_of(int places, int rows, uint64_t inode)
{
    TablePlace place;
    UnwindRow row;
    if (bpf_map_lookup_elem(places, &(FileKey){.inode = inode}, &place) != 0)
        return 0;
    assert_int_equal(
        bpf_map_lookup_elem(rows, &(__u32){place.first_row + place.row_count - 1}, &row), 0);
    return row.file_offset;
}

TEST(tables_make_way_when_the_room_runs_out_and_come_back_when_asked_for)
{
    auto_fd places = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, sizeof(FileKey), sizeof(TablePlace),
                                    TABLE_FILES, NULL);
    auto_fd rows = create_array(sizeof(UnwindRow), TABLE_ROWS);
    auto_fd rules = create_array(sizeof(UnwindRule), TABLE_RULES);
    if (places < 0)
        fail_msg("cannot make a BPF map; run the tests as root");
    __u32 epoch = 0;
    KernelTables *tables = kernel_tables_new(places, rows, rules, &epoch, NULL);

    /* Two such tables fit. Each file's is marked in its last row. */
    const size_t count = TABLE_ROWS / 2;
    g_autofree UnwindRow *table = g_new0(UnwindRow, count);
    LoadedTable loaded[4] = {0};
    const struct {
        uint32_t file;
        uint32_t epoch;
        uint32_t found[3];
    } steps[] = {
        {1, 0, {1, 0, 0}}, {2, 0, {1, 2, 0}}, {1, 0, {1, 2, 0}},
        {3, 1, {0, 0, 3}}, {1, 1, {1, 0, 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        uint32_t file = table[count - 1].file_offset = steps[i].file;
        kernel_tables_bind(tables, &(FileKey){.inode = file},
                           &(TableContents){table, count, &(UnwindRule){0}, 1}, &loaded[file]);
        assert_int_equal(epoch, steps[i].epoch);
        for (size_t other = 1; other <= 3; other++)
            assert_int_equal(last_row_of(places, rows, other), steps[i].found[other - 1]);
    }
    kernel_tables_free(tables);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_make_way_when_the_room_runs_out_and_come_back_when_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
