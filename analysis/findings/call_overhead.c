/* Functions of the user's whose time goes into being called. */
#include "analysis/findings/finder.h"
#include "analysis/names.h"
#include "analysis/overhead.h"

#include <math.h>

static void add_function(Inquiry *inquiry, const Breakdown *functions, const BreakdownRow *row)
{
    int64_t overhead_ns = cost_call_overhead_ns(&row->cost);
    g_autofree char *name = name_short(row->place.function);
    Finding *finding = inquiry_add(inquiry, "call_overhead", overhead_ns);
    finding->title = g_strdup_printf("Entering and leaving %s", name);
    finding->evidence = g_strdup_printf(
        "%ld%% of its time is in its prologue and epilogue: it does little in each of many calls.",
        lround(100.0 * overhead_ns / row->cost.total_ns));
    finding->remedy = g_strdup(overhead_remedy(overhead_is_recursion(functions, row)));

    FindingPlace place = {
        .frame = row->example,
        .line = row->place.line,
        .weight_ns = overhead_ns,
        .text = inquiry_line_text(inquiry, row->example, row->place.line),
    };
    g_array_append_val(finding->places, place);
}

/* The time of unoptimized functions and of the library's is in other findings. */
void find_call_overhead(Inquiry *inquiry)
{
    const Profile *profile = inquiry->profile;
    g_autoptr(Breakdown) functions = breakdown_new(inquiry->tree, GROUP_REAL_FUNCTION);
    g_autofree bool *unoptimized = g_new0(bool, functions->rows->len);
    for (uint32_t i = 1; i < profile->locations->len; i++) {
        const ProfileLocation *location = profile_location(profile, i);
        unoptimized[functions->row_of_frame[location->outermost]] |= location->unoptimized;
    }
    for (uint32_t i = 0; i < functions->rows->len; i++) {
        const BreakdownRow *row = breakdown_row(functions, i);
        if (row->example->own && !unoptimized[i] &&
            inquiry_is_notable(inquiry, cost_call_overhead_ns(&row->cost), LEAST_COST_SHARE) &&
            overhead_is_worth_advice(inquiry->tree, row))
            add_function(inquiry, functions, row);
    }
}
