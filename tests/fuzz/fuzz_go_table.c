/* Any .gopclntab is refused, or gives rules, and frames inside the function that was asked for. */
#include "tests/fuzz/fuzz.h"

#include "symbolizer/unwind/go_rules.h"

static void look_up(const GoTable *table, uint64_t address)
{
    g_autoptr(Location) location = location_new();
    if (go_table_lookup(table, address, location))
        g_assert_true(location->frames->len > 0 && location->function_start <= address);
}

static void read_all(Image *image)
{
    g_autoptr(GoTable) table = go_table_new(image);
    if (!table)
        return;
    g_autoptr(RuleSet) rules = rule_set_new();
    g_array_unref(go_rules(image, table, rules));
    GoFunction function;
    for (size_t i = 0; i < go_table_count(table); i++)
        if (go_table_function(table, i, &function)) {
            look_up(table, function.start);
            look_up(table, function.start + (function.end - function.start) / 2);
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    elf_version(EV_CURRENT);
    g_autofree char *file = g_memdup2(data, size);
    Elf *elf = elf_memory(file, size);
    g_autoptr(Image) image = image_new(elf, NULL);
    if (image)
        read_all(image);
    elf_end(elf);
    return 0;
}
