#include "symbolizer/unwind/build.h"

#include "symbolizer/unwind/bare_code.h"
#include "symbolizer/unwind/cfi.h"
#include "symbolizer/unwind/go_rules.h"
#include "symbolizer/unwind/libc_idioms.h"

GBytes *unwind_table_build(Elf *elf, GError **error)
{
    g_autoptr(Image) image = image_new(elf, error);
    if (!image)
        return NULL;
    g_autoptr(RuleSet) rules = rule_set_new();
    g_autoptr(GoTable) go = go_table_new(image);

    /* Go's .debug_frame says less than its own table: nothing of rbp, or of switching stacks. */
    g_autoptr(GArray) layer = cfi_read_eh_frame(image, rules);
    layer =
        layer_merge(layer, go ? go_rules(image, go, rules) : cfi_read_debug_frame(image, rules));
    layer = layer_merge(libc_idiom_rules(image, layer, rules), layer);
    layer = layer_merge(layer, bare_code_rules(image, layer, rules));
    return rule_set_serialize(rules, layer, error);
}
