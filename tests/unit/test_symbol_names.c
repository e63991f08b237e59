#include "tests/unit/unit.h"

#include "symbolizer/names.h"
#include "symbolizer/paths.h"

#include <glib.h>

static void assert_name(const char *symbol, const char *expected)
{
    g_autofree char *name = name_of_symbol(symbol);
    assert_string_equal(name, expected);
}

static void assert_normalized(const char *path, const char *expected)
{
    g_autofree char *normalized = path_normalize(path);
    assert_string_equal(normalized, expected);
}

TEST(cxx_names_keep_templates_and_lose_parameters_and_tags)
{
    assert_name("_ZNSt6vectorIiSaIiEE9push_backERKi",
                "std::vector<int, std::allocator<int> >::push_back");
    assert_name("_Z3maxIiET_S0_S0_", "max<int>");
    assert_name("_ZNK4shop5Order5labelB5cxx11Ev", "shop::Order::label");
    assert_name("_ZN12_GLOBAL__N_16unseenEl", "(anonymous namespace)::unseen");
}

TEST(other_languages_read_as_in_their_source)
{
    assert_name("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_name("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
    assert_name("__solver_MOD_relax", "solver::relax");
    assert_name("_i_Counter__add_times_", "-[Counter add:times:]");
    assert_name("_c_Counter_Extras_upper_limit", "+[Counter(Extras) upper_limit]");
}

TEST(clones_lose_their_suffixes_and_other_names_stay)
{
    assert_name("parse.part.0.isra.3.cold", "parse");
    assert_name("_Z5parsePKc.constprop.0", "parse");
    assert_name("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
    const char *const unchanged[] = {
        "main.part", "main.coldStart", "main._omp_fn.0", "_Zebra", "_i_am_plain", "_", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(unchanged); i++)
        assert_name(unchanged[i], unchanged[i]);
}

/* Each template argument holds the one before it twice, so the whole name would take gigabytes. */
TEST(a_name_that_doubles_at_every_step_is_cut)
{
    g_autoptr(GString) symbol = g_string_new("_Z1fI1p1aIS0_S0_E");
    for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(symbol, "S1_IS%c_S%c_E", *digit, *digit);
    g_string_append(symbol, "Evv");
    g_autofree char *name = name_of_symbol(symbol->str);
    assert_int_equal(strlen(name), NAME_MAX_BYTES);
    assert_true(g_str_has_prefix(name, "f<p, a<p, p>, a<a<p, p>, a<p, p> >"));
    assert_true(g_str_has_suffix(name, "..."));
}

TEST(a_deeply_nested_name_does_not_exhaust_the_stack)
{
    const size_t depths[] = {8000, 1000000};
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++) {
        g_autofree char *pointers = g_strnfill(depths[i], 'P');
        g_autofree char *symbol = g_strconcat("_Z1fI", pointers, "iEvv", NULL);
        g_autofree char *name = name_of_symbol(symbol);
        assert_in_range(strlen(name), 1, NAME_MAX_BYTES);
    }
}

TEST(paths_are_normalized_as_text)
{
    assert_normalized("/usr/bin/../lib/./gcc//a.h", "/usr/lib/gcc/a.h");
    assert_normalized("./string/../sysdeps/a.S", "sysdeps/a.S");
    assert_normalized("a/../../../b.c", "../../b.c");
}

TEST(toolchain_sources_are_told_from_the_users)
{
    assert_true(path_is_system_source("/usr/include/stdlib.h"));
    assert_true(path_is_system_source("/opt/llvm/lib/clang/16/include/immintrin.h"));
    assert_true(path_is_system_source("/usr/share/go-1.19/src/runtime/proc.go"));
    assert_false(path_is_system_source("/home/ada/usr/include/mine.h"));
    assert_false(path_is_system_source("/usr/src/app/main.c"));
    assert_false(path_is_system_library("/library/libmine.so"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_names_keep_templates_and_lose_parameters_and_tags),
        cmocka_unit_test(other_languages_read_as_in_their_source),
        cmocka_unit_test(clones_lose_their_suffixes_and_other_names_stay),
        cmocka_unit_test(a_name_that_doubles_at_every_step_is_cut),
        cmocka_unit_test(a_deeply_nested_name_does_not_exhaust_the_stack),
        cmocka_unit_test(paths_are_normalized_as_text),
        cmocka_unit_test(toolchain_sources_are_told_from_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
