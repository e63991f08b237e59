#include "symbolizer/unwind/build.h"

#include "symbolizer/unwind/cfi.h"

static GArray *frame_pointer_layer(const Image *image, RuleSet *rules)
{
    GArray *layer = layer_new();
    for (guint i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->executable)
            layer_add(layer,
                      (CodeRange){segment->address, segment->file_offset, segment->size_bytes},
                      rule_set_add_kind(rules, RULE_FRAME_POINTER));
    }
    return layer;
}

GBytes *unwind_table_build(Elf *elf, GError **error)
{
    g_autoptr(Image) image = image_new(elf, error);
    if (!image)
        return NULL;
    g_autoptr(RuleSet) rules = rule_set_new();
    g_autoptr(GArray) layer = cfi_read_eh_frame(image, rules);
    layer = layer_merge(layer, cfi_read_debug_frame(image, rules));
    layer = layer_merge(layer, frame_pointer_layer(image, rules));
    return rule_set_serialize(rules, layer, error);
}
