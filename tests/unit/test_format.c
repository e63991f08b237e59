#include "tests/unit/unit.h"

#include "cli/format.h"
#include "common/clock.h"

#include <glib.h>

static void assert_text(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    g_free(actual);
}

TEST(numbers_read_as_people_write_them)
{
    assert_text(format_count(999), "999");
    assert_text(format_count(1023140), "1,023,140");
    assert_text(format_duration(2340 * NS_PER_US), "2.3 ms");
    assert_text(format_duration(840 * NS_PER_MS), "840 ms");
    assert_text(format_duration(999900 * NS_PER_US), "1.0 s");
    assert_text(format_duration(900 * NS_PER_SECOND), "15.0 min");
    assert_text(format_frequency(10000), "10 kHz");
    assert_text(format_frequency(1023), "1023 Hz");
}

TEST(a_share_never_rounds_to_nothing_and_a_rough_one_never_to_all)
{
    assert_text(format_share(1, 100000), "<0.1%");
    assert_text(format_rough_share(99999, 100000), "99.9%");
    assert_text(format_rough_share(7, 7), "100%");
    assert_text(format_rough_share(611, 1000), "61%");
}

TEST(text_is_cut_by_columns_and_not_by_bytes)
{
    assert_text(text_fit("abcdefghij", 10, CUT_END), "abcdefghij");
    assert_text(text_fit("abcdefghij", 5, CUT_END), "abcd…");
    assert_text(text_fit("abcdefghij", 7, CUT_MIDDLE), "ab…ghij");
    assert_text(text_fit("日本語のテキスト", 6, CUT_END), "日本…");
}

TEST(source_keeps_its_tab_stops_and_loses_its_escapes)
{
    assert_text(format_source("\tab\tc\033[0m \t"), "    ab  c\uFFFD[0m");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_people_write_them),
        cmocka_unit_test(a_share_never_rounds_to_nothing_and_a_rough_one_never_to_all),
        cmocka_unit_test(text_is_cut_by_columns_and_not_by_bytes),
        cmocka_unit_test(source_keeps_its_tab_stops_and_loses_its_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
