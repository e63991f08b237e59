#include "symbolizer/places/routine.h"

size_t rows_find(const GArray *rows, uint64_t address)
{
    size_t low = 0, high = rows->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(rows, LineRow, middle).address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void read_origins(Routine *routine)
{
    const Graph *graph = routine->graph;
    const GArray *rows = line_table_rows(routine->body->lines);
    bool has_markers = false;
    SourceLine place = {0};
    routine->origins = g_new0(Origin, graph->count);
    for (uint32_t step = 0; step < graph->count; step++) {
        uint64_t address = graph->steps[step].address;
        size_t first = rows_find(rows, address);
        for (size_t i = first; i < rows->len && g_array_index(rows, LineRow, i).address == address;
             i++) {
            const LineRow *row = &g_array_index(rows, LineRow, i);
            place = row->place;
            has_markers |= i > first && !row->is_statement && routine->body->is_from_gcc;
            if (step == graph->entry && i == first)
                routine->opening_line = place.line;
            else if (row->is_statement)
                g_array_append_vals(routine->markers, &(Marker){step, place}, 1);
        }
        const RangeEntry *call = range_map_find(routine->body->calls, address);
        routine->origins[step] = (Origin){place, call ? call->value + 1 : 0};
    }
    if (!has_markers)
        g_array_set_size(routine->markers, 0);
}

Routine *routine_new(const Contents *contents, uint64_t entry, const SourceBody *body,
                     GError **error)
{
    Graph *graph = graph_new(contents, entry, body ? body->ranges : NULL, error);
    if (!graph)
        return NULL;
    Routine *routine = g_new(Routine, 1);
    *routine = (Routine){
        .graph = graph, .body = body, .markers = g_array_new(false, false, sizeof(Marker))};
    if (body)
        read_origins(routine);
    return routine;
}

void routine_free(Routine *routine)
{
    graph_free(routine->graph);
    g_free(routine->origins);
    g_array_unref(routine->markers);
    g_free(routine);
}

bool routine_is_within(const Routine *routine, uint32_t step, uint32_t copy)
{
    uint32_t inner = routine->origins[step].copy;
    while (inner > copy)
        inner = routine_copy(routine, inner)->parent;
    return inner == copy;
}

SourceLine routine_place_in(const Routine *routine, uint32_t step, uint32_t copy)
{
    SourceLine place = routine->origins[step].place;
    for (uint32_t inner = routine->origins[step].copy; inner > copy;
         inner = routine_copy(routine, inner)->parent)
        place = routine_copy(routine, inner)->call;
    return place;
}
