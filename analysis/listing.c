#include "analysis/listing.h"

#include "analysis/overhead.h"

static int compare_lines(const void *left, const void *right)
{
    uint64_t a = (*(BreakdownRow *const *)left)->place.line,
             b = (*(BreakdownRow *const *)right)->place.line;
    return (a > b) - (a < b);
}

static bool holds_line(const Subject *subject, const char *file, uint64_t line)
{
    return file == subject->file &&
           (!subject->function || (line >= subject->first_line && line <= subject->last_line));
}

static void find_advice(Listing *listing, const CallTree *tree, const Subject *subject)
{
    const Breakdown *functions = listing->by_function;
    g_autofree uint32_t *last_lines = g_new0(uint32_t, functions->rows->len);
    for (uint32_t i = 1; i < tree->profile->locations->len; i++) {
        if (!tree->self[i].samples)
            continue;
        const ProfileLocation *location = profile_location(tree->profile, i);
        const ProfileFrame *frame = profile_frame(tree->profile, location->outermost);
        uint32_t *last_line = &last_lines[functions->row_of_frame[location->outermost]];
        if ((location->part == PART_PROLOGUE || location->part == PART_EPILOGUE) &&
            holds_line(subject, frame->file, frame->line))
            *last_line = MAX(*last_line, frame->line);
    }
    for (uint32_t i = 0; i < functions->rows->len; i++) {
        OverheadAdvice advice = {.function = breakdown_row(functions, i), .line = last_lines[i]};
        if (!advice.line || !overhead_is_worth_advice(tree, advice.function))
            continue;
        advice.recursive = overhead_is_recursion(functions, advice.function);
        g_array_append_val(listing->advice, advice);
    }
}

Listing *listing_new(const CallTree *tree, const Subject *subject)
{
    Listing *listing = g_new(Listing, 1);
    listing->by_line = breakdown_new(tree, GROUP_SOURCE_LINE);
    listing->by_function = breakdown_new(tree, GROUP_REAL_FUNCTION);
    listing->callees = callees_new(listing->by_line, subject->file, !subject->own);
    listing->lines = g_ptr_array_new();
    listing->advice = g_array_new(false, false, sizeof(OverheadAdvice));
    for (uint32_t i = 0; i < listing->by_line->rows->len; i++) {
        BreakdownRow *row = breakdown_row(listing->by_line, i);
        if ((row->cost.total_ns || row->cost.wait_ns) &&
            holds_line(subject, row->place.file, row->place.line))
            g_ptr_array_add(listing->lines, row);
    }
    g_ptr_array_sort(listing->lines, compare_lines);
    find_advice(listing, tree, subject);
    return listing;
}

void listing_free(Listing *listing)
{
    g_array_unref(listing->advice);
    g_ptr_array_unref(listing->lines);
    callees_free(listing->callees);
    breakdown_free(listing->by_function);
    breakdown_free(listing->by_line);
    g_free(listing);
}
