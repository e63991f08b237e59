#include "tests/unit/unit.h"

#include "analysis/callees.h"
#include "analysis/names.h"

static void assert_short(const char *function, const char *expected)
{
    g_autofree char *name = name_short(function);
    assert_string_equal(name, expected);
}

TEST(template_arguments_and_hidden_namespaces_are_left_out)
{
    assert_short("std::vector<std::pair<int, long>, std::allocator<int> >::push_back",
                 "std::vector::push_back");
    assert_short("std::__cxx11::basic_string<char>::find", "std::basic_string::find");
    assert_short("(anonymous namespace)::read[abi:cxx11]", "read");
    assert_short("main::{lambda(int, Item const&)#2}::operator()", "main::{lambda#2}::operator()");
    assert_short("main::$_1::operator()(void (*)(int)) const::{lambda(int, int)#1}::operator()",
                 "main::$_1::{lambda#1}::operator()");
}

TEST(brackets_that_are_not_template_arguments_stay)
{
    assert_short("std::operator<< <std::char_traits<char> >", "std::operator<<");
    assert_short("Key<int>::operator<", "Key::operator<");
    assert_short("std::unique_ptr<T>::operator->", "std::unique_ptr::operator->");
    assert_short("Version::operator<=>", "Version::operator<=>");
    assert_short("my_operator<int>::run", "my_operator::run");
    assert_short("<alloc::vec::Vec<T> as Drop>::drop", "<alloc::vec::Vec as Drop>::drop");
}

TEST(libc_variants_go_by_the_name_that_programs_call)
{
    assert_short("__memmove_avx_unaligned_erms", "memcpy/memmove");
    assert_short("__memcpy_sse2_unaligned", "memcpy/memmove");
    assert_short("__memcmp_evex_movbe", "memcmp");
    assert_short("__strlen_avx2", "strlen");
    assert_short("__GI___libc_malloc", "malloc");
    assert_short("__GI___clock_gettime", "clock_gettime");
    assert_short("__libc_start_main", "__libc_start_main");
    assert_short("blend_avx2", "blend_avx2");
}

TEST(a_name_ends_in_another_only_at_a_separator)
{
    assert_true(name_ends_in("/src/net/server.c", "/", "net/server.c"));
    assert_true(name_ends_in("server.c", "/", "server.c"));
    assert_false(name_ends_in("/src/observer.c", "/", "server.c"));
    assert_false(name_ends_in("Parser::peek_next", "::", "next"));
}

TEST(only_near_names_are_suggested)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "long_mix");
    g_ptr_array_add(names, "first_weight");
    g_autofree char *near = name_nearest("frist_weight", names);
    assert_string_equal(near, "first_weight");
    assert_null(name_nearest("zebra", names));
}

TEST(a_copy_is_the_compilers_only_if_the_line_calls_nothing)
{
    Callee copy = {.name = "memcpy/memmove", .direct = true};
    assert_true(callee_is_inserted(&copy, "target = source; /* a memcpy() call */"));
    assert_true(callee_is_inserted(&copy, "for (i = 0; i < n; i++) a[i] = b[i];"));
    assert_false(callee_is_inserted(&copy, "memcpy(a, b, n);"));
    assert_false(callee_is_inserted(&copy, "end = COPY(a, b);"));
    assert_false(callee_is_inserted(&copy, "end = table[i](a, b);"));
    assert_false(callee_is_inserted(&copy, "       b, size);"));
    assert_false(callee_is_inserted(&copy, NULL));
    assert_false(callee_is_inserted(&(Callee){.name = "memcpy/memmove"}, "name = other;"));
    assert_false(callee_is_inserted(&(Callee){.name = "malloc", .direct = true}, "a = b;"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(template_arguments_and_hidden_namespaces_are_left_out),
        cmocka_unit_test(brackets_that_are_not_template_arguments_stay),
        cmocka_unit_test(libc_variants_go_by_the_name_that_programs_call),
        cmocka_unit_test(a_name_ends_in_another_only_at_a_separator),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(a_copy_is_the_compilers_only_if_the_line_calls_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
