#include "symbolizer/unwind/layer.h"

bool code_range_at(const Image *image, uint64_t address, uint64_t size_bytes, CodeRange *range)
{
    const Segment *segment = image_segment(image, address);
    if (!segment || !segment->executable)
        return false;
    uint64_t into_segment = address - segment->address;
    *range = (CodeRange){address, segment->file_offset + into_segment, size_bytes};
    return size_bytes <= segment->size_bytes - into_segment;
}

static void append_row(GArray *layer, uint32_t file_offset, uint32_t rule)
{
    g_array_set_size(layer, layer->len + 1);
    g_array_index(layer, UnwindRow, layer->len - 1) = (UnwindRow){file_offset, rule};
}

GArray *layer_new(void)
{
    GArray *layer = g_array_new(false, false, sizeof(UnwindRow));
    append_row(layer, 0, UNCOVERED);
    return layer;
}

void layer_add(GArray *layer, CodeRange range, uint32_t rule)
{
    uint32_t start = range.file_offset, end = start + range.size_bytes;
    UnwindRow *last = &g_array_index(layer, UnwindRow, layer->len - 1);
    if (end <= MAX(start, last->file_offset) || rule == UNCOVERED || layer->len > UNWIND_MAX_ROWS)
        return;

    if (start > last->file_offset) {
        append_row(layer, start, rule);
    } else if (layer->len > 1 && last[-1].rule == rule) {
        last->file_offset = end;
        return;
    } else {
        last->rule = rule;
    }
    append_row(layer, end, UNCOVERED);
}

uint32_t layer_rule_at(const GArray *layer, uint32_t file_offset)
{
    return unwind_rows_find((const UnwindRow *)layer->data, layer->len, file_offset)->rule;
}

static uint32_t row_end(const GArray *layer, guint index)
{
    return index + 1 < layer->len ? g_array_index(layer, UnwindRow, index + 1).file_offset
                                  : UINT32_MAX;
}

GArray *layer_merge(GArray *top, GArray *bottom)
{
    g_autoptr(GArray) upper = top;
    g_autoptr(GArray) lower = bottom;
    if (upper->len == 1 || lower->len == 1)
        return g_array_ref(upper->len == 1 ? lower : upper);

    GArray *merged = g_array_sized_new(false, false, sizeof(UnwindRow), upper->len + lower->len);
    UnwindRow *rows = (UnwindRow *)merged->data;
    guint count = 0, above = 0, below = 0;
    for (uint32_t offset = 0; offset != UINT32_MAX;) {
        uint32_t rule = g_array_index(upper, UnwindRow, above).rule;
        if (rule == UNCOVERED)
            rule = g_array_index(lower, UnwindRow, below).rule;
        if (count == 0 || rows[count - 1].rule != rule)
            rows[count++] = (UnwindRow){offset, rule};
        offset = MIN(row_end(upper, above), row_end(lower, below));
        above += row_end(upper, above) == offset;
        below += row_end(lower, below) == offset;
    }
    return g_array_set_size(merged, count);
}
