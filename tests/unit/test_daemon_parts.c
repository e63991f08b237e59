/* The parts of the daemon that need no kernel. */
#include "tests/unit/unit.h"

#include "common/kernel_check.h"
#include "daemon/address_space.h"
#include "daemon/cpus.h"
#include "daemon/symbol_queue.h"
#include "daemon/timed_read.h"
#include "daemon/timer.h"
#include "daemon/units.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGES = 64,
};

typedef struct {
    Binary *binary;
    uint64_t file_offset;
} Page;

static void assert_matches(const AddressSpace *space, const Page *pages)
{
    for (uint64_t page = 0; page < PAGES; page++) {
        const Mapping *mapping = address_space_find(space, page);
        assert_ptr_equal(mapping ? mapping->binary : NULL, pages[page].binary);
        if (mapping && mapping->binary)
            assert_int_equal(page - mapping->start + mapping->file_offset, pages[page].file_offset);
    }
}

TEST(mappings_replace_each_other_and_a_snapshot_stays_as_it_was)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Binary) first = binary_new_kernel(NULL);
    g_autoptr(Binary) second = binary_new_kernel(NULL);
    Binary *choices[] = {first, second, NULL};
    AddressSpace *space = address_space_new();
    Page pages[PAGES] = {0};
    for (int round = 0; round < 500; round++) {
        g_autoptr(AddressSpace) snapshot = round % 2 ? address_space_ref(space) : NULL;
        Page before[PAGES];
        memcpy(before, pages, sizeof pages);

        Mapping mapping = {.start = g_rand_int_range(random, 0, PAGES - 12)};
        mapping.end = mapping.start + g_rand_int_range(random, 0, 12);
        mapping.file_offset = g_rand_int(random);
        mapping.binary = choices[g_rand_int_range(random, 0, 3)];
        address_space_map(&space, &mapping);
        for (uint64_t page = mapping.start; page < mapping.end; page++)
            pages[page] = (Page){mapping.binary, mapping.file_offset + page - mapping.start};

        assert_matches(space, pages);
        if (snapshot)
            assert_matches(snapshot, before);
    }
    address_space_unref(space);
    assert_true(binary_has_one_reference(first) && binary_has_one_reference(second));
}

/* Whether the queue takes an address of one more binary. */
static bool queues_more_after(bool continuous, int binaries, uint64_t addresses_each)
{
    SymbolQueue *queue = symbol_queue_new(continuous);
    for (int i = 0; i < binaries; i++) {
        g_autoptr(Binary) binary = binary_new_kernel(NULL);
        for (uint64_t at = 0; at < addresses_each; at++)
            symbol_queue_add(&(StackEntry){binary_module(binary), at, ROLE_LEAF}, 1, queue);
    }
    g_autoptr(Binary) last = binary_new_kernel(NULL);
    symbol_queue_add(&(StackEntry){binary_module(last), 0, ROLE_LEAF}, 1, queue);
    bool is_queued = !binary_has_one_reference(last);
    symbol_queue_free(queue);
    return is_queued;
}

TEST(the_always_on_profile_queues_only_so_much_for_a_worker_that_is_behind)
{
    assert_true(queues_more_after(true, 1000, 100));
    assert_false(queues_more_after(true, 1, 1000000));
    assert_false(queues_more_after(true, 4000, 1));
    assert_true(queues_more_after(false, 1, 1000000));
}

TEST(a_cpu_list_may_have_gaps)
{
    g_autoptr(GArray) cpus = cpus_parse("0,2-3,10\n");
    assert_int_equal(cpus->len, 4);
    assert_memory_equal(cpus->data, ((int[]){0, 2, 3, 10}), 4 * sizeof(int));
}

TEST(a_cgroup_is_named_by_its_outermost_unit_or_its_container)
{
    static const char *const cases[][2] = {
        {"/sys/fs/cgroup/system.slice/nginx.service", "nginx.service"},
        {"/system.slice/nginx.service/profctl-a1b2c3", "nginx.service"},
        {"/user.slice/user-1000.slice/session-4.scope", "session-4.scope"},
        {"/user.slice/user-1000.slice/user@1000.service/app.slice/a.service", "a.service"},
        {"/user.slice/user-1000.slice/user@1000.service/init.scope", "user@1000.service"},
        {"/machine.slice/machine-b.scope/payload/system.slice/a.service", "machine-b.scope"},
        {"/system.slice/_cpu.service", "cpu.service"},
        {"/docker/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
         "container-0123456789ab"},
        {"/sys/fs/cgroup", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *unit = unit_of_cgroup_path(cases[i][0]);
        assert_string_equal(unit ? unit : "none", cases[i][1]);
    }
}

TEST(the_timer_visits_every_phase_of_round_periods_and_keeps_under_the_limit)
{
    static const uint32_t rates_hz[] = {99, 100, 1000, 10000};
    static const int64_t beats_ns[] = {100000, 1000000, 4000000, 10000000};
    for (size_t i = 0; i < G_N_ELEMENTS(rates_hz); i++) {
        int64_t period_ns = timer_period_ns(rates_hz[i], 10000);
        assert_true(1e9 / period_ns <= 10000);
        assert_true(fabs(1e9 / period_ns / rates_hz[i] - 1) < 0.03);
        for (size_t j = 0; j < G_N_ELEMENTS(beats_ns); j++) {
            int early = 0;
            for (int64_t sample = 0; sample < 10000; sample++)
                early += sample * period_ns % beats_ns[j] < beats_ns[j] * 3 / 10;
            assert_in_range(early, 2900, 3100);
        }
    }
}

TEST(kernels_that_can_deadlock_are_refused_unless_allowed)
{
    assert_true(
        kernel_check_release("6.1.0-28-amd64", "#1 SMP Debian 6.1.119-1 (2024)", false, NULL));
    assert_false(
        kernel_check_release("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023)", false, NULL));
    assert_false(kernel_check_release("6.3.9", "#1 SMP", false, NULL));
    assert_true(kernel_check_release("6.3.9", "#1 SMP", true, NULL));
    assert_true(kernel_check_release("6.3.10-arch1", "#1 SMP", false, NULL));
    assert_true(
        kernel_check_release("6.12.9+bpo-amd64", "#1 Debian 6.12.9-1~bpo12+1", false, NULL));
    assert_false(kernel_check_release("5.15.0-91-generic", "#101-Ubuntu SMP", true, NULL));
}

TEST(a_read_that_stalls_is_given_up_and_holds_up_no_other)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *fifo = g_build_filename(folder, "fifo", NULL);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    char bytes[4] = "";
    assert_int_equal(timed_read(fifo, bytes, 3, 0, 1000000), -1);
    assert_int_equal(timed_read("/proc/self/exe", bytes, 3, 1, 60000000000), 3);
    assert_string_equal(bytes, "ELF");
    close(open(fifo, O_WRONLY | O_CLOEXEC));
    unlink(fifo);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_replace_each_other_and_a_snapshot_stays_as_it_was),
        cmocka_unit_test(the_always_on_profile_queues_only_so_much_for_a_worker_that_is_behind),
        cmocka_unit_test(a_cpu_list_may_have_gaps),
        cmocka_unit_test(a_cgroup_is_named_by_its_outermost_unit_or_its_container),
        cmocka_unit_test(the_timer_visits_every_phase_of_round_periods_and_keeps_under_the_limit),
        cmocka_unit_test(kernels_that_can_deadlock_are_refused_unless_allowed),
        cmocka_unit_test(a_read_that_stalls_is_given_up_and_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
