/* The tables of real libraries, against libdw's reading of the same call frame information. */
#include "symbolizer/client/unwind_table.h"
#include "symbolizer/unwind/build.h"

#include "common/fd.h"

#include "tests/unit/unit.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>

enum {
    RETURN_COLUMN = 16
};

/* A register's place as in UnwindRule.saved. False if it is not that simple. */
static bool simple_place(Dwarf_Frame *frame, int column, __s8 *words)
{
    Dwarf_Op room[3], *operations = NULL;
    size_t count = 0;
    assert_int_equal(dwarf_frame_register(frame, column, room, &operations, &count), 0);
    *words = UNWIND_UNCHANGED;
    if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
        operations[1].atom != DW_OP_plus_uconst)
        return count == 0;
    int64_t offset = (int64_t)operations[1].number;
    *words = (__s8)(offset / 8);
    return offset == *words * 8 && *words != UNWIND_LOST && *words != UNWIND_UNCHANGED;
}

/* RULE_NONE for a row that takes more than a register and offsets to describe. */
static UnwindRule expected_rule(Dwarf_Frame *frame)
{
    Dwarf_Op *cfa = NULL;
    size_t count = 0;
    __s8 return_place = 0;
    bool is_signal = false;
    dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (is_signal)
        return (UnwindRule){.kind = RULE_SIGNAL};
    bool simple = simple_place(frame, RETURN_COLUMN, &return_place);
    if (simple && return_place == UNWIND_UNCHANGED)
        return (UnwindRule){.kind = RULE_OUTERMOST};
    if (!simple || return_place != -1 || dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 ||
        cfa->atom != DW_OP_bregx)
        return (UnwindRule){.kind = RULE_NONE};

    UnwindRule rule = {.kind = RULE_REGISTER, .base = cfa->number, .offset = cfa->number2};
    const int columns[] = {3, 6, 12, 13, 14, 15};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (!simple_place(frame, columns[i], &rule.saved[i]))
            return (UnwindRule){.kind = RULE_NONE};
    return rule;
}

static void compare(const UnwindRule *expected, const UnwindRule *found, uint64_t address)
{
    /* makecontext's bottom frame has the CFI of an ordinary function. */
    if (found->kind == RULE_OUTERMOST && expected->base == UNWIND_RSP && expected->offset == 8)
        return;
    bool agrees = expected->kind == RULE_NONE
                      ? found->kind != RULE_NONE && found->kind != RULE_FRAME_POINTER
                      : memcmp(expected, found, sizeof *found) == 0;
    if (!agrees)
        fail_msg("at %#lx: kind %d, r%d%+d, but libdw has kind %d, r%d%+d", address, found->kind,
                 found->base, found->offset, expected->kind, expected->base, expected->offset);
}

/* A few functions in glibc start with `push %rbx`, and their CFI does not say so. */
static bool omits_a_push(const char *code, size_t row_bytes, const UnwindRule *rule)
{
    return rule->base == UNWIND_RSP && rule->offset == 8 && code[0] == 0x53 && row_bytes > 1;
}

/* libgcc's CFI is wrong while it enters an exception's handler, so the table ends a walk there on
 * purpose: single-stepping checks that. Only those functions save rax. */
static bool ends_a_throw(Dwarf_Frame *frame, const UnwindRule *found)
{
    __s8 rax = 0;
    return found->base == UNWIND_RSP && found->offset == 0 &&
           simple_place(frame, UNWIND_RAX, &rax) && rax < 0 && rax != UNWIND_LOST;
}

/* The number of rows. */
static size_t compare_segment(const UnwindTable *table, Dwarf_CFI *cfi, const char *file,
                              const Elf64_Phdr *segment)
{
    size_t count = 0;
    uint64_t shift = segment->p_vaddr - segment->p_offset;
    for (Dwarf_Addr address = segment->p_vaddr, end = 0;
         address < segment->p_vaddr + segment->p_filesz; address = end) {
        g_autofree Dwarf_Frame *frame = NULL;
        end = address + 1;
        if (dwarf_cfi_addrframe(cfi, address, &frame) != 0)
            continue;
        dwarf_frame_info(frame, NULL, &end, NULL);
        UnwindRule expected = expected_rule(frame);
        const UnwindRule *first = unwind_table_find(table, address - shift);
        const UnwindRule *last = unwind_table_find(table, end - 1 - shift);
        if (!ends_a_throw(frame, first))
            compare(&expected, first, address);
        if (!ends_a_throw(frame, last) &&
            !omits_a_push(file + address - shift, end - address, &expected))
            compare(&expected, last, end - 1);
        count++;
    }
    return count;
}

static int compare_library(struct dl_phdr_info *library, size_t size G_GNUC_UNUSED, void *row_count)
{
    auto_fd fd = open(library->dlpi_name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    g_autoptr(GBytes) bytes = unwind_table_build(elf, NULL);
    assert_non_null(bytes);
    g_autoptr(UnwindTable) table = unwind_table_new(bytes, NULL);
    assert_non_null(table);

    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_LOAD && (library->dlpi_phdr[i].p_flags & PF_X))
            *(size_t *)row_count +=
                compare_segment(table, cfi, elf_rawfile(elf, NULL), &library->dlpi_phdr[i]);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    return 0;
}

TEST(every_row_of_the_loaded_libraries_agrees_with_libdw)
{
    size_t row_count = 0;
    dl_iterate_phdr(compare_library, &row_count);
    assert_true(row_count > 50000);
}

TEST(a_file_that_is_not_elf_is_refused)
{
    char text[] = "#!/bin/sh\n";
    Elf *elf = elf_memory(text, sizeof text);
    g_autoptr(GError) error = NULL;
    assert_null(unwind_table_build(elf, &error));
    assert_string_equal(error->message, "not an x86-64 ELF file");
    elf_end(elf);
}

int main(void)
{
    elf_version(EV_CURRENT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_loaded_libraries_agrees_with_libdw),
        cmocka_unit_test(a_file_that_is_not_elf_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
