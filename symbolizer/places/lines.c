#include "symbolizer/places/lines.h"

#include "symbolizer/places/bounds.h"
#include "symbolizer/places/region.h"
#include "symbolizer/places/sites.h"

typedef struct {
    const Contents *contents;
    ProbeRole role;
    SourceLine wanted; /* with the column of its first statement, or UINT32_MAX */
    PlaceAnswer *answer;
    GPtrArray *routines;
    uint32_t nearest[2]; /* the lines with code before and after, or 0 */
} Search;

void lines_list_files(const Contents *contents, const char *text, PlaceAnswer *answer)
{
    DebugInfo *info = symbolizer_debug_info(contents->symbolizer);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t unit = 0; info && unit < debug_info_unit_count(info); unit++) {
        LineTable *table = debug_info_unit_lines(info, unit);
        for (size_t i = 0; i < line_table_file_count(table); i++) {
            SourceFile file = line_table_file(table, i);
            if (file.path && strstr(file.path, text) && g_hash_table_add(seen, (char *)file.path))
                place_answer_add_name(answer,
                                      &(PlaceName){.name = (char *)file.path,
                                                   .own = !file.is_system && !contents->is_system});
        }
    }
}

static bool names_file(LineTable *table, const char *path)
{
    for (size_t i = 0; i < line_table_file_count(table); i++)
        if (g_strcmp0(line_table_file(table, i).path, path) == 0)
            return true;
    return false;
}

static bool note_line(Search *search, SourceLine place)
{
    if (!place.line || g_strcmp0(place.file.path, search->wanted.file.path) != 0)
        return false;
    if (place.line < search->wanted.line)
        search->nearest[0] = MAX(search->nearest[0], place.line);
    if (place.line > search->wanted.line)
        search->nearest[1] = MIN(search->nearest[1] ?: UINT32_MAX, place.line);
    return place.line == search->wanted.line;
}

static bool has_line(Search *search, const SourceBody *body)
{
    const GArray *rows = line_table_rows(body->lines);
    bool found = false;
    for (size_t i = 0; i < body->ranges->len; i++) {
        Range range = g_array_index(body->ranges, Range, i);
        for (size_t row = rows_find(rows, range.start);
             row < rows->len && g_array_index(rows, LineRow, row).address < range.end; row++)
            found |= note_line(search, g_array_index(rows, LineRow, row).place);
    }
    for (size_t i = 0; i < body->copies->len; i++) {
        const SourceCopy *copy = &g_array_index(body->copies, SourceCopy, i);
        found |= note_line(search, i == 0 ? copy->declaration : copy->call);
    }
    return found;
}

static bool collect(Search *search, DebugInfo *info, GError **error)
{
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
    for (size_t unit = 0; unit < debug_info_unit_count(info); unit++) {
        if (!names_file(debug_info_unit_lines(info, unit), search->wanted.file.path))
            continue;
        const GPtrArray *bodies = debug_info_unit_bodies(info, unit);
        for (size_t i = 0; i < bodies->len && search->routines->len <= MAX_PROBE_SITES; i++) {
            const SourceBody *body = bodies->pdata[i];
            uint64_t entry = graph_entry_among(search->contents, body->ranges);
            if (!has_line(search, body) || !g_hash_table_add(entries, GSIZE_TO_POINTER(entry)))
                continue;
            Routine *routine = routine_new(search->contents, entry, body, error);
            if (!routine)
                return false;
            g_ptr_array_add(search->routines, routine);
        }
    }
    return true;
}

static uint32_t first_column(const Search *search, const Routine *routine)
{
    uint32_t column = UINT32_MAX;
    for (size_t i = 0; i < routine->markers->len; i++) {
        SourceLine place = g_array_index(routine->markers, Marker, i).place;
        if (is_same_line(place, search->wanted))
            column = MIN(column, place.column);
    }
    return column;
}

static bool is_above(const Search *search, SourceLine place, const SourceCopy *function)
{
    return place.line >= function->declaration.line && place.line < search->wanted.line &&
           g_strcmp0(place.file.path, search->wanted.file.path) == 0;
}

/* The outermost copy in whose own text the step is on the line, or NO_STEP. */
static uint32_t owner_of(const Search *search, const Routine *routine, uint32_t step)
{
    uint32_t copy = routine->origins[step].copy;
    uint32_t owner = is_same_line(routine->origins[step].place, search->wanted) ? copy : NO_STEP;
    for (; copy > 0; copy = routine_copy(routine, copy)->parent)
        if (is_same_line(routine_copy(routine, copy)->call, search->wanted))
            owner = routine_copy(routine, copy)->parent;
    return owner;
}

static bool is_declared_before(const Search *search, const SourceCopy *copy)
{
    SourceLine place = copy->declaration;
    return g_strcmp0(place.file.path, search->wanted.file.path) == 0 &&
           (place.line < search->wanted.line ||
            (place.line == search->wanted.line && place.column <= search->wanted.column));
}

/* The function that has the line's instructions; or with none left, the last one declared. */
static const SourceCopy *function_around(const Search *search, const Routine *routine)
{
    const SourceCopy *best = NULL;
    for (uint32_t i = 0; i < routine->graph->count; i++) {
        uint32_t owner = owner_of(search, routine, i);
        const SourceCopy *copy = owner == NO_STEP ? NULL : routine_copy(routine, owner);
        if (copy && is_declared_before(search, copy) &&
            (!best || copy->declaration.line > best->declaration.line))
            best = copy;
    }
    bool has_owner = best != NULL;
    for (uint32_t i = 0; i < routine->body->copies->len; i++) {
        const SourceCopy *copy = routine_copy(routine, i);
        if (is_declared_before(search, copy) &&
            (!has_owner || copy->declaration.line == search->wanted.line) &&
            (!best || copy->declaration.line > best->declaration.line))
            best = copy;
    }
    return best ?: routine_copy(routine, 0);
}

static bool add_starts(Search *search, const Region *region, const SourceCopy *function,
                       const GArray *starts, GError **error)
{
    const ProbeSite model = {.role = search->role,
                             .function = (char *)function->function,
                             .file = (char *)search->wanted.file.path,
                             .line = search->wanted.line};
    if (region->caveat)
        place_answer_add_caveat(search->answer, search->wanted.file.path, region->caveat);
    return sites_add(search->answer->sites, search->contents, region->routine->graph, starts,
                     &model, error);
}

/* A line may have many statements, as a macro or a loop's head does. One starts a new run only
 * after an earlier line's. On the line of its declaration, an inlined function's own marker does.
 */
static GArray *first_markers(const Search *search, const Routine *routine,
                             const SourceCopy *function)
{
    const Graph *graph = routine->graph;
    const Marker *markers = (const Marker *)routine->markers->data;
    g_autofree uint32_t *order = steps_by_rank(graph), *first = g_new0(uint32_t, graph->count);
    g_autofree bool *passed = g_new0(bool, graph->count);
    for (size_t i = routine->markers->len; i-- > 0;)
        first[markers[i].step] = i;
    GArray *steps = steps_new();
    for (uint32_t rank = 0; rank < graph->count; rank++) {
        uint32_t step = order[rank];
        passed[step] = all_before_passed(graph, step, passed);
        for (size_t i = first[step]; i < routine->markers->len && markers[i].step == step; i++) {
            bool is_wanted = is_same_line(markers[i].place, search->wanted);
            if (is_wanted &&
                (!passed[step] || is_same_column(markers[i].place, function->declaration)))
                g_array_append_val(steps, step);
            passed[step] =
                is_wanted || (passed[step] && !is_above(search, markers[i].place, function));
        }
    }
    return steps;
}

static bool add_by_markers(Search *search, const Routine *routine, GError **error)
{
    uint32_t count = routine->graph->count;
    const SourceCopy *function = function_around(search, routine);
    g_auto(Region) region = {
        .routine = routine, .holds = g_new0(bool, count), .is_above = g_new0(bool, count)};
    for (uint32_t i = 0; i < count; i++)
        region.holds[i] = owner_of(search, routine, i) != NO_STEP;
    for (size_t i = 0; i < routine->markers->len; i++) {
        const Marker *marker = &g_array_index(routine->markers, Marker, i);
        region.is_above[marker->step] |= is_above(search, marker->place, function);
    }
    g_autoptr(GArray) marked = first_markers(search, routine, function), starts = steps_new();
    return region_starts_by_markers(&region, marked, starts, error) &&
           add_starts(search, &region, function, starts, error);
}

static bool add_by_effects(Search *search, const Routine *routine, const uint32_t *owners,
                           uint32_t copy, GError **error)
{
    uint32_t count = routine->graph->count;
    const SourceCopy *function = routine_copy(routine, copy);
    g_auto(Region) region = {
        .routine = routine, .holds = g_new0(bool, count), .is_above = g_new0(bool, count)};
    for (uint32_t i = 0; i < count; i++) {
        region.holds[i] = owners[i] == copy;
        region.is_above[i] = routine->graph->steps[i].effect != EFFECT_NONE &&
                             routine_is_within(routine, i, copy) &&
                             is_above(search, routine_place_in(routine, i, copy), function);
    }
    g_autoptr(GArray) starts = steps_new();
    return region_starts_by_effects(&region, starts, error) &&
           add_starts(search, &region, function, starts, error);
}

static bool opens_function(const Search *search, const Routine *routine)
{
    SourceLine declaration = routine_copy(routine, 0)->declaration;
    return is_same_line(declaration, search->wanted) ||
           (routine->opening_line == search->wanted.line &&
            g_strcmp0(declaration.file.path, search->wanted.file.path) == 0 &&
            !routine->origins[routine->graph->entry].copy);
}

static bool add_routine(Search *search, const Routine *routine, GError **error)
{
    const Graph *graph = routine->graph;
    const SourceCopy *function = routine_copy(routine, 0);
    if (opens_function(search, routine)) {
        /* A lambda that is declared within the line's statement is not the line's beginning. */
        if (is_same_line(function->declaration, search->wanted) &&
            function->declaration.column > search->wanted.column)
            return true;
        g_autoptr(GArray) starts = steps_new();
        return bounds_find_entry(search->contents, graph, false, starts, error) &&
               add_starts(search, &(Region){.routine = routine}, function, starts, error);
    }
    if (!bounds_check_complete(graph, error))
        return false;
    if (first_column(search, routine) != UINT32_MAX)
        return add_by_markers(search, routine, error);

    g_autofree uint32_t *owners = g_new(uint32_t, graph->count);
    g_autofree bool *is_owner = g_new0(bool, routine->body->copies->len);
    for (uint32_t i = 0; i < graph->count; i++)
        if ((owners[i] = owner_of(search, routine, i)) != NO_STEP)
            is_owner[owners[i]] = true;
    for (uint32_t copy = 0; copy < routine->body->copies->len; copy++)
        if (is_owner[copy] && !add_by_effects(search, routine, owners, copy, error))
            return false;
    return true;
}

void lines_find(const Contents *contents, const PlaceQuestion *question, PlaceAnswer *answer)
{
    g_autoptr(GPtrArray) routines = g_ptr_array_new_with_free_func((GDestroyNotify)routine_free);
    g_autoptr(GError) error = NULL;
    Search search = {.contents = contents,
                     .role = question->role,
                     .answer = answer,
                     .routines = routines,
                     .wanted = {{.path = question->text}, question->line, UINT32_MAX}};
    DebugInfo *info = symbolizer_debug_info(contents->symbolizer);
    if (info && collect(&search, info, &error)) {
        for (size_t i = 0; i < routines->len; i++)
            search.wanted.column =
                MIN(search.wanted.column, first_column(&search, routines->pdata[i]));
        for (size_t i = 0; i < routines->len && !error && !answer_is_full(answer); i++)
            add_routine(&search, routines->pdata[i], &error);
    }
    if (error)
        place_answer_refuse(answer, question->text, error);
    for (size_t i = 0; i < G_N_ELEMENTS(search.nearest) && answer->sites->len == 0; i++)
        if (search.nearest[i])
            place_answer_add_name(
                answer, &(PlaceName){.name = (char *)question->text, .id = search.nearest[i]});
}
