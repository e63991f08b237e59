#include "cli/hot_spots.h"

#include "analysis/callees.h"
#include "analysis/file_names.h"
#include "analysis/findings.h"
#include "analysis/names.h"
#include "analysis/overhead.h"
#include "cli/format.h"
#include "cli/source.h"
#include "common/text.h"

#include <inttypes.h>

#define MOST_SPOTS 5
#define MOST_CALLEES 2
#define MOST_PLACE_WIDTH 44
#define MOST_CODE_WIDTH 48

typedef struct {
    int64_t weight_ns;
    char *place; /* this and `code` are printable */
    char *code;
    char *note;
} Spot;

static void spot_clear(void *pointer)
{
    Spot *spot = pointer;
    g_free(spot->place);
    g_free(spot->code);
    g_free(spot->note);
}

static GArray *spots_new(void)
{
    GArray *spots = g_array_new(false, false, sizeof(Spot));
    g_array_set_clear_func(spots, spot_clear);
    return spots;
}

static bool has_room_for(GArray *spots, const CallTree *tree, int64_t weight_ns)
{
    return weight_ns && spots->len < MOST_SPOTS &&
           (spots->len == 0 || weight_ns >= tree->weight_ns / 50);
}

/* Waits are measured, so they have their length in the place of a margin of error. */
static char *format_margin(const CallTree *tree, int64_t weight_ns)
{
    if (call_tree_has_waits(tree)) {
        g_autofree char *duration = format_wait(weight_ns);
        return g_strdup_printf(" %*s%s  ", MAX(8 - text_width(duration), 0), "", duration);
    }
    double error = 100 * sampling_error((double)weight_ns / tree->weight_ns, tree->samples);
    return g_strdup_printf(" ±%-3.*f  ", error < 9.95, MAX(error, 0.1));
}

static int share_width(const CallTree *tree)
{
    return call_tree_has_waits(tree) ? 18 : 14;
}

static void print_share(const Screen *screen, const CallTree *tree, int64_t weight_ns)
{
    g_autofree char *share = format_rough_share(weight_ns, tree->weight_ns);
    g_autofree char *cell = g_strdup_printf("%7s", share);
    g_autofree char *margin = format_margin(tree, weight_ns);
    screen_put(screen, style_of_share(weight_ns, tree->weight_ns), cell);
    screen_put(screen, STYLE_FAINT, margin);
}

static void print_spots(const Screen *screen, const CallTree *tree, GArray *spots)
{
    int place_width = 0, code_width = 0;
    for (unsigned i = 0; i < spots->len; i++) {
        place_width = MAX(place_width, text_width(g_array_index(spots, Spot, i).place));
        code_width = MAX(code_width, text_width(g_array_index(spots, Spot, i).code));
    }
    place_width = MIN(place_width, MIN(MOST_PLACE_WIDTH, screen->width - share_width(tree) - 12));
    int code_column = share_width(tree) + place_width + 2;
    code_width = MIN(code_width, MIN(MOST_CODE_WIDTH, screen->width - code_column));

    for (unsigned i = 0; i < spots->len; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i);
        g_autofree char *place = text_fit(spot->place, place_width, CUT_MIDDLE);
        g_autofree char *code = text_fit(spot->code, code_width, CUT_END);
        print_share(screen, tree, spot->weight_ns);
        fprintf(screen->stream, "%s%*s%s", place, *code ? place_width + 2 - text_width(place) : 0,
                "", code);
        int used = *code ? code_column + text_width(code) : share_width(tree) + text_width(place);
        screen_end_with_note(screen, used, code_column + code_width + (code_width ? 2 : 0),
                             share_width(tree) + 2, spot->note);
    }
}

/* A line that waits in a call which it spells out needs no note of that. */
static char *line_note(const Callees *all, const CallTree *tree, const BreakdownRow *row,
                       const char *text)
{
    const Cost *cost = &row->cost;
    GString *note = g_string_new(NULL);
    g_autoptr(GArray) callees = callees_of(all, row);
    for (unsigned i = 0, shown = 0; i < callees->len && shown < MOST_CALLEES; i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        bool is_obvious = call_tree_has_waits(tree) && text && strstr(text, callee->name) &&
                          callee->weight_ns > cost->own_ns - cost->own_ns / 6;
        if (callee->weight_ns < cost->own_ns / 6 || is_obvious)
            continue;
        g_string_append_printf(note, "%s%s", shown++ ? ", " : "in ", callee->name);
        if (callee_is_inserted(callee, text))
            g_string_append(note, ", which the compiler inserted");
    }
    if (!note->len && row->example->function && cost_call_overhead_ns(cost) > cost->own_ns / 2) {
        g_autofree char *name = name_short(row->example->function);
        g_string_printf(note, "the %s of %s",
                        cost->prologue_ns > cost->epilogue_ns ? "prologue" : "epilogue", name);
    }
    return g_string_free(note, false);
}

/* The line's text, or else its function. */
static char *line_code(const ProfileFrame *frame, const char *text, bool stale)
{
    if (stale)
        return g_strdup("(source is newer than its binary)");
    if (text)
        return g_strchug(format_source(text));
    g_autofree char *name = name_short(frame->function ?: "");
    return text_printable(name);
}

void hot_spots_print_lines(const Screen *screen, const Breakdown *lines, const char *recording_uuid)
{
    g_autoptr(Callees) callees = callees_new(lines, NULL, false);
    g_autoptr(GHashTable) file_names = file_names_new(lines->tree->profile);
    g_autoptr(GPtrArray) rows = breakdown_sorted(lines, ORDER_OWN);
    g_autoptr(GArray) spots = spots_new();
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        const Place *place = &row->place;
        if (!place->file || !place->line || !has_room_for(spots, lines->tree, row->cost.own_ns))
            continue;
        g_autoptr(Source) source = source_find(place->file, recording_uuid, NULL, NULL);
        int64_t built_ns = profile_module_of(lines->tree->profile, row->example)->modified_ns;
        bool stale = source_is_newer(source, built_ns);
        const char *text = stale ? NULL : source_line(source, place->line);
        const char *file = g_hash_table_lookup(file_names, place->file);
        g_autofree char *label = g_strdup_printf("%s:%" PRIu64, file, place->line);
        Spot spot = {
            .weight_ns = row->cost.own_ns,
            .place = text_printable(label),
            .code = line_code(row->example, text, stale),
            .note = line_note(callees, lines->tree, row, text),
        };
        g_array_append_val(spots, spot);
    }
    print_spots(screen, lines->tree, spots);
}

/* `callees` is NULL for self time. */
static char *function_note(const Callees *callees, const CallTree *tree, const BreakdownRow *row)
{
    if (callees && row->cost.own_ns)
        return line_note(callees, tree, row, NULL);
    return g_strdup(row->place.function ? name_base(row->place.module ?: "")
                                        : "code without names");
}

void hot_spots_print_functions(const Screen *screen, const CallTree *tree)
{
    g_autoptr(Breakdown) functions = breakdown_new(tree, GROUP_FUNCTION);
    bool has_waits = call_tree_has_waits(tree);
    g_autoptr(GPtrArray) rows = breakdown_sorted(functions, has_waits ? ORDER_HOTTEST : ORDER_SELF);
    g_autoptr(Callees) callees = has_waits ? callees_new(functions, NULL, false) : NULL;
    g_autoptr(GArray) spots = spots_new();
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        int64_t weight_ns = has_waits ? row->heat_ns : row->cost.self_ns;
        if (!has_room_for(spots, tree, weight_ns))
            break;
        g_autofree char *name = name_of_frame(tree->profile, row->example);
        Spot spot = {
            .weight_ns = weight_ns,
            .place = text_printable(name),
            .code = g_strdup(""),
            .note = function_note(callees, tree, row),
        };
        g_array_append_val(spots, spot);
    }
    print_spots(screen, tree, spots);
}

void hot_spots_print_places(const Screen *screen, const CallTree *tree, GArray *places)
{
    g_autoptr(GHashTable) file_names = file_names_new(tree->profile);
    g_autoptr(GArray) spots = spots_new();
    for (unsigned i = 0; i < places->len; i++) {
        const FindingPlace *place = &g_array_index(places, FindingPlace, i);
        const char *file = place->line ? g_hash_table_lookup(file_names, place->frame->file) : NULL;
        g_autofree char *label = file ? g_strdup_printf("%s:%u", file, place->line)
                                      : name_of_frame(tree->profile, place->frame);
        Spot spot = {
            .weight_ns = place->weight_ns,
            .place = text_printable(label),
            .code = file ? line_code(place->frame, place->text, false) : g_strdup(""),
            .note = place->via ? g_strconcat("in ", place->via, NULL) : g_strdup(""),
        };
        g_array_append_val(spots, spot);
    }
    print_spots(screen, tree, spots);
}
