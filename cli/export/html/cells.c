#include "cli/export/html/cells.h"

#include "analysis/timeline/activity.h"
#include "analysis/wait_ends.h"
#include "cli/export/html/columns.h"
#include "store/number_map.h"

#define SLOTS_IN_SLICE 4
#define LEAST_SLICES 16

typedef struct {
    uint32_t node;
    uint32_t slot;
    int64_t weight_ns;
} Cell;

static void add_weight(GArray *cells, NumberMap *numbers, Cell cell)
{
    uint64_t key = (uint64_t)cell.node << 32 | cell.slot;
    uint32_t index = number_map_intern(numbers, key, cells->len + 1) - 1;
    if (index == cells->len)
        g_array_append_val(cells, cell);
    else
        g_array_index(cells, Cell, index).weight_ns += cell.weight_ns;
}

static GArray *gather(const Timeline *timeline, const uint32_t *node_of_stack)
{
    GArray *cells = g_array_new(false, false, sizeof(Cell));
    g_auto(NumberMap) numbers = {0};
    g_auto(WaitEnds) ends = {.profile = timeline->selection->profile};
    FOR_EACH_TOTAL(total, timeline->selection->profile)
    {
        bool is_sample = total->state == STATE_CPU && !total->span_s;
        TimeRange range = is_sample
                              ? activity_clip(timeline, (TimeRange){total->time_ns, total->time_ns})
                              : activity_range(timeline, total);
        uint32_t node = node_of_stack[wait_ends_stack(&ends, total)];
        uint32_t last = bins_index(timeline->bins, range.end_ns - 1);
        for (uint32_t bin = bins_index(timeline->bins, range.start_ns); bin <= last; bin++)
            add_weight(cells, &numbers,
                       (Cell){node, bin * SLOTS_IN_SLICE + total->state,
                              range_portion(range, total->weight_ns, timeline_bin(timeline, bin))});
    }
    return cells;
}

static int compare_cells(const void *left, const void *right)
{
    const Cell *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node) ?: (int)a->slot - (int)b->slot;
}

/* The cells are sorted by node and slice before and after, so equals lie close together. */
static void merge_slices(GArray *list)
{
    Cell *cells = (Cell *)list->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->len; i++) {
        Cell cell = cells[i];
        cell.slot = cell.slot / (2 * SLOTS_IN_SLICE) * SLOTS_IN_SLICE + cell.slot % SLOTS_IN_SLICE;
        uint32_t equal = kept > TIMED_STATES ? kept - TIMED_STATES : 0;
        while (equal < kept && compare_cells(&cells[equal], &cell) != 0)
            equal++;
        if (equal < kept)
            cells[equal].weight_ns += cell.weight_ns;
        else
            cells[kept++] = cell;
    }
    g_array_set_size(list, kept);
}

static void append_columns(GString *json, const Cell *cells, uint32_t count, uint32_t node_count)
{
    column_begin(json, "cells");
    for (uint32_t node = 0, end = 0; node < node_count; node++) {
        uint32_t first = end;
        while (end < count && cells[end].node == node)
            end++;
        column_add(json, end - first);
    }
    column_end(json);
    column_begin(json, "step");
    for (uint32_t i = 0; i < count; i++) {
        bool follows = i && cells[i - 1].node == cells[i].node;
        column_add(json, (int64_t)cells[i].slot - (follows ? cells[i - 1].slot : 0));
    }
    column_end(json);
    column_begin(json, "weight");
    for (uint32_t i = 0; i < count; i++)
        column_add(json, cells[i].weight_ns);
    column_end(json);
}

void html_cells_append(GString *json, const Timeline *timeline, const uint32_t *node_of_stack,
                       uint32_t node_count)
{
    g_autoptr(GArray) cells = gather(timeline, node_of_stack);
    g_array_sort(cells, compare_cells);
    uint32_t bins_in_slice = 1;
    while (cells->len > HTML_MOST_CELLS &&
           timeline->bins->count / bins_in_slice >= 2 * LEAST_SLICES) {
        merge_slices(cells);
        bins_in_slice *= 2;
    }
    g_string_append_printf(json, ",\"binsInSlice\":%u", bins_in_slice);
    append_columns(json, (const Cell *)cells->data, cells->len, node_count);
}
