/* The symbolizer, on this very program and on the vDSO. */
#include "tests/unit/unit.h"

#include "common/fd.h"
#include "symbolizer/range_map.h"
#include "symbolizer/symbolizer.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Each label is at an instruction that a test asks about. */
__asm__(".text\n"
        ".type specimen, @function\n"
        "specimen: .cfi_startproc\n"
        "    push %rbx\n .cfi_def_cfa_offset 16\n .cfi_offset rbx, -16\n"
        "    test %edi, %edi\n"
        "    je at_join\n"
        "    call specimen\n"
        "at_return: inc %eax\n"
        "    call specimen\n"
        "at_join: div %ecx\n"
        "at_first_pop: pop %rbx\n .cfi_def_cfa_offset 8\n"
        "at_exit: ret\n"
        "    .cfi_endproc\n .size specimen, . - specimen\n"
        ".type getter, @function\n"
        "getter: mov (%rdi), %rax\n"
        "after_load: ret\n .size getter, . - getter\n"
        ".type empty, @function\n"
        "empty: endbr64\n"
        "after_landing: ret\n .size empty, . - empty\n"
        ".type never_returns, @function\n"
        "never_returns: call specimen\n .size never_returns, . - never_returns\n"
        ".type neighbour, @function\n"
        "neighbour: ret\n .size neighbour, . - neighbour\n");
extern const char specimen[], at_return[], at_join[], at_first_pop[], at_exit[], neighbour[];
extern const char getter[], after_load[], after_landing[];

static uint64_t file_address(const void *pointer)
{
    return (uintptr_t)pointer - _r_debug.r_map->l_addr;
}

static Symbolizer *open_self(const char *path)
{
    auto_fd fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    Symbolizer *symbolizer = symbolizer_new(fd, path, NULL, NULL);
    assert_non_null(symbolizer);
    return symbolizer;
}

static int memory_file(const void *bytes, size_t size_bytes)
{
    int fd = memfd_create("binary", MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size_bytes), size_bytes);
    return fd;
}

static const Frame *outermost(const Location *location)
{
    return &g_array_index(location->frames, Frame, location->frames->len - 1);
}

static void assert_part(Symbolizer *symbolizer, const char *code, InstructionPart part,
                        bool is_skid)
{
    g_autoptr(Location) location = symbolizer_resolve(symbolizer, file_address(code), ROLE_LEAF);
    assert_int_equal(location->part, part);
    assert_int_equal(location->follows_body, is_skid);
    assert_int_equal(location->function_start, file_address(specimen));
    assert_string_equal(outermost(location)->function, "specimen");
}

TEST(only_the_first_instruction_of_an_epilogue_follows_the_body)
{
    g_autoptr(Symbolizer) symbolizer = open_self("/test");
    assert_part(symbolizer, specimen, PART_PROLOGUE, false);
    assert_part(symbolizer, at_return, PART_RETURN, false);
    assert_part(symbolizer, at_join, PART_BODY, false);
    assert_part(symbolizer, at_join + 1, PART_UNKNOWN, false);
    assert_part(symbolizer, at_first_pop, PART_EPILOGUE, true);
    assert_part(symbolizer, at_exit, PART_EPILOGUE, false);
}

static bool follows_body(Symbolizer *symbolizer, const char *code, InstructionPart part)
{
    g_autoptr(Location) location = symbolizer_resolve(symbolizer, file_address(code), ROLE_LEAF);
    assert_int_equal(location->part, part);
    return location->follows_body;
}

TEST(a_first_instruction_that_does_work_counts_as_body_for_the_next)
{
    g_autoptr(Symbolizer) symbolizer = open_self("/test");
    assert_false(follows_body(symbolizer, getter, PART_PROLOGUE));
    assert_true(follows_body(symbolizer, after_load, PART_EPILOGUE));
    assert_false(follows_body(symbolizer, after_landing, PART_EPILOGUE));
}

TEST(a_return_address_past_the_end_belongs_to_the_caller)
{
    g_autoptr(Symbolizer) symbolizer = open_self("/test");
    uint64_t address = file_address(neighbour);
    g_autoptr(Location) caller = symbolizer_resolve(symbolizer, address, ROLE_CALLER);
    g_autoptr(Location) interrupted = symbolizer_resolve(symbolizer, address, ROLE_INTERRUPTED);
    assert_string_equal(outermost(caller)->function, "never_returns");
    assert_string_equal(outermost(interrupted)->function, "neighbour");
    assert_int_equal(caller->part, PART_UNKNOWN);
    assert_int_equal(interrupted->part, PART_UNKNOWN);
}

static const void *volatile return_address;
static volatile int calls;

__attribute__((noinline)) static void note_return_address(void)
{
    return_address = __builtin_return_address(0);
}

enum {
    DECLARATION_LINE = __LINE__ + 3,
    CALL_LINE = __LINE__ + 4,
};
__attribute__((noinline)) static void make_call(void)
{
    note_return_address();
    calls++;
}

TEST(a_sample_on_a_return_moves_to_its_call_and_a_look_up_does_not)
{
    make_call();
    g_autoptr(Symbolizer) symbolizer = open_self("/usr/lib/installed/test");
    uint64_t address = file_address(return_address);
    g_autoptr(Location) sampled = symbolizer_resolve(symbolizer, address, ROLE_LEAF);
    g_autoptr(Location) asked = symbolizer_lookup(symbolizer, address);
    assert_int_equal(symbolizer_level(symbolizer), SYMBOLS_LINES);
    assert_int_equal(sampled->part, PART_RETURN);
    assert_int_equal(outermost(sampled)->line, CALL_LINE);
    assert_int_equal(outermost(sampled)->function_line, DECLARATION_LINE);
    assert_true(outermost(sampled)->own);
    assert_int_equal(outermost(asked)->line, CALL_LINE + 1);
}

int first_twin(void);
int second_twin(void) __attribute__((alias("first_twin")));
int first_twin(void)
{
    return calls;
}

TEST(a_sample_in_shared_code_names_every_function)
{
    g_autoptr(Symbolizer) symbolizer = open_self("/test");
    g_autoptr(Location) location =
        symbolizer_resolve(symbolizer, file_address(second_twin), ROLE_LEAF);
    assert_string_equal(outermost(location)->function, "first_twin [alias: second_twin]");
}

TEST(every_function_of_the_vdso_is_named_and_none_is_own)
{
    const Elf64_Ehdr *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    size_t size_bytes = image->e_shoff + image->e_shnum * image->e_shentsize;
    auto_fd fd = memory_file(image, size_bytes);
    g_autoptr(Symbolizer) symbolizer = symbolizer_new(fd, "[vdso]", NULL, NULL);
    size_t clock_bytes = 0;
    for (uint64_t address = 0; address < size_bytes; address++) {
        g_autoptr(Location) location = symbolizer_lookup(symbolizer, address);
        const char *name = outermost(location)->function;
        assert_int_equal(name != NULL, location->function_start != 0);
        assert_false(outermost(location)->own);
        clock_bytes += name && strstr(name, "__vdso_clock_gettime");
    }
    assert_true(clock_bytes > 100);
}

TEST(a_truncated_file_gives_no_wrong_name)
{
    g_autofree char *whole = NULL;
    size_t size_bytes;
    assert_true(g_file_get_contents("/proc/self/exe", &whole, &size_bytes, NULL));
    for (size_t lost = 1; lost < size_bytes; lost += 1 + MIN(lost * 2, (size_bytes - lost) / 2)) {
        auto_fd fd = memory_file(whole, size_bytes - lost);
        g_autoptr(GError) error = NULL;
        g_autoptr(Symbolizer) symbolizer = symbolizer_new(fd, "/test", NULL, &error);
        assert_int_equal(symbolizer == NULL, error != NULL);
        if (!symbolizer)
            continue;
        g_autoptr(Location) location = symbolizer_lookup(symbolizer, file_address(specimen));
        const char *name = outermost(location)->function;
        assert_true(!name || g_str_equal(name, "specimen"));
    }
}

TEST(a_range_map_agrees_with_a_linear_search)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(RangeMap) lowest = range_map_new(LOWEST_VALUE_WINS);
    g_autoptr(RangeMap) highest = range_map_new(HIGHEST_VALUE_WINS);
    Range ranges[100];
    for (size_t count = 0; count < G_N_ELEMENTS(ranges); count++) {
        uint64_t start = g_rand_int_range(random, 0, 500);
        ranges[count] = (Range){start, start + g_rand_int_range(random, 0, count % 10 ? 8 : 200)};
        range_map_add(lowest, ranges[count], count);
        range_map_add(highest, ranges[count], count);
        for (uint64_t address = 0; address < 700; address++) {
            int64_t first = -1;
            int64_t last = -1;
            for (size_t i = 0; i <= count; i++) {
                last = range_contains(ranges[i], address) ? (int64_t)i : last;
                first = first < 0 ? last : first;
            }
            const RangeEntry *low = range_map_find(lowest, address);
            const RangeEntry *high = range_map_find(highest, address);
            assert_int_equal(low ? (int64_t)low->value : -1, first);
            assert_int_equal(high ? (int64_t)high->value : -1, last);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_instruction_of_an_epilogue_follows_the_body),
        cmocka_unit_test(a_first_instruction_that_does_work_counts_as_body_for_the_next),
        cmocka_unit_test(a_return_address_past_the_end_belongs_to_the_caller),
        cmocka_unit_test(a_sample_on_a_return_moves_to_its_call_and_a_look_up_does_not),
        cmocka_unit_test(a_sample_in_shared_code_names_every_function),
        cmocka_unit_test(every_function_of_the_vdso_is_named_and_none_is_own),
        cmocka_unit_test(a_truncated_file_gives_no_wrong_name),
        cmocka_unit_test(a_range_map_agrees_with_a_linear_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
