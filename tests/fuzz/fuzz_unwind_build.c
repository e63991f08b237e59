/* Any ELF file gives an error, or a table that the daemon accepts. */
#include "tests/fuzz/fuzz.h"

#include "symbolizer/client/unwind_table.h"
#include "symbolizer/unwind/build.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    elf_version(EV_CURRENT);
    g_autofree char *file = g_memdup2(data, size);
    Elf *elf = elf_memory(file, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = unwind_table_build(elf, &error);
    elf_end(elf);
    g_autoptr(UnwindTable) table = bytes ? unwind_table_new(bytes, NULL) : NULL;
    g_assert_true(table || error);
    return 0;
}
