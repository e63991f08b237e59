/* Rules derived from a real library's instructions alone, against the CFI that its compiler wrote.
 */
#include "symbolizer/unwind/bare_code.h"
#include "symbolizer/unwind/cfi.h"

#include "common/fd.h"

#include "tests/unit/unit.h"

#include <dlfcn.h>
#include <fcntl.h>

/* A compiler may report a save late, and a restore not at all. */
static bool agree(const UnwindRule *derived, const UnwindRule *written)
{
    for (int i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        if (derived->saved[i] != written->saved[i] && derived->saved[i] != UNWIND_UNCHANGED &&
            written->saved[i] != UNWIND_UNCHANGED)
            return false;
    return derived->kind == RULE_REGISTER && derived->base == written->base &&
           derived->offset == written->offset;
}

TEST(following_glib_finds_what_its_cfi_says)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "g_variant_parse"), &library));
    auto_fd fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    g_autoptr(Image) image = image_new(elf, NULL);
    assert_non_null(image);
    g_autoptr(RuleSet) rules = rule_set_new();
    g_autoptr(GArray) nothing = layer_new();
    g_autoptr(GArray) written = cfi_read_eh_frame(image, rules);
    g_autoptr(GArray) derived = bare_code_rules(image, nothing, rules);

    size_t exact = 0, unknown = 0;
    for (guint i = 0; i < derived->len; i++) {
        UnwindRow row = g_array_index(derived, UnwindRow, i);
        UnwindRule found = rule_set_get(rules, row.rule);
        UnwindRule truth = rule_set_get(rules, layer_rule_at(written, row.file_offset));
        if (truth.kind != RULE_REGISTER)
            continue;
        if (found.kind != RULE_FRAME_POINTER && !agree(&found, &truth))
            fail_msg("at offset %#x: r%d%+d, but the CFI has r%d%+d", row.file_offset, found.base,
                     found.offset, truth.base, truth.offset);
        *(found.kind == RULE_FRAME_POINTER ? &unknown : &exact) += 1;
    }
    assert_true(exact > 15000 && exact > 3 * unknown);
    elf_end(elf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(following_glib_finds_what_its_cfi_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
