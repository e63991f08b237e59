/* The two lists of names that are text: perf maps and kallsyms. */
#include "tests/unit/unit.h"

#include "common/fd.h"
#include "symbolizer/worker/kallsyms.h"
#include "symbolizer/worker/perf_map.h"

#include <sys/mman.h>

static void append(int fd, const char *text)
{
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static void assert_named(Location *found, const char *expected)
{
    g_autoptr(Location) location = found;
    const char *name = g_array_index(location->frames, Frame, 0).function;
    assert_string_equal(name ? name : "none", expected);
}

TEST(a_perf_map_is_followed_as_it_grows_and_is_rewritten)
{
    auto_fd fd = memfd_create("map", 0);
    g_autoptr(PerfMap) map = perf_map_new();
    append(fd, "1000 100 old\n0x2000 0x10 with spaces\r\nnonsense\n3000 10 unfin");
    assert_true(perf_map_update(map, fd, NULL));
    assert_named(perf_map_resolve(map, 0x10ff, ROLE_LEAF), "old");
    assert_named(perf_map_resolve(map, 0x2010, ROLE_LEAF), "none");
    assert_named(perf_map_resolve(map, 0x2010, ROLE_CALLER), "with spaces");
    assert_named(perf_map_resolve(map, 0x3000, ROLE_LEAF), "none");

    append(fd, "ished\n1080 10 new\n");
    assert_true(perf_map_update(map, fd, NULL));
    assert_named(perf_map_resolve(map, 0x3000, ROLE_LEAF), "unfinished");
    assert_named(perf_map_resolve(map, 0x1080, ROLE_LEAF), "new");
    assert_named(perf_map_resolve(map, 0x1000, ROLE_LEAF), "none");

    lseek(fd, 0, SEEK_SET);
    append(fd, "4000 100 one\n5000 100 a map that was written anew, and is longer than the one "
               "before it was\n");
    assert_true(perf_map_update(map, fd, NULL));
    assert_named(perf_map_resolve(map, 0x4000, ROLE_LEAF), "one");
}

TEST(an_enormous_perf_map_is_refused_unread)
{
    auto_fd fd = memfd_create("map", 0);
    assert_int_equal(ftruncate(fd, PERF_MAP_MAX_BYTES + 1), 0);
    g_autoptr(PerfMap) map = perf_map_new();
    assert_false(perf_map_update(map, fd, NULL));
}

TEST(hidden_kernel_addresses_name_the_setting)
{
    auto_fd fd = memfd_create("kallsyms", 0);
    append(fd, "0000000000000000 T _stext\n");
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GError) error = NULL;
    assert_null(kallsyms_describe(fd, &error));
    assert_non_null(strstr(error->message, "kptr_restrict"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_perf_map_is_followed_as_it_grows_and_is_rewritten),
        cmocka_unit_test(an_enormous_perf_map_is_refused_unread),
        cmocka_unit_test(hidden_kernel_addresses_name_the_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
