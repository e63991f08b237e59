#include "symbolizer/places/functions.h"

#include "common/error.h"
#include "symbolizer/names.h"
#include "symbolizer/places/bounds.h"
#include "symbolizer/places/catalog.h"
#include "symbolizer/places/region.h"
#include "symbolizer/places/sites.h"

#define TAIL_CALL_CAVEAT "it ends in a tail call, whose time is not in the span"

typedef struct {
    const Contents *contents;
    const PlaceQuestion *question;
    PlaceAnswer *answer;
    GHashTable *done; /* instances, as "entry copy" */
    Routine *routine; /* of the latest instance, which the next one often shares */
    const char *name;
    /* The sites from here on are this function's. An end that lies past its inlined call goes
     * first, since the next call may start on the same instruction. */
    size_t first_site;
} Search;

static const Frame *outermost(const Location *location)
{
    return &g_array_index(location->frames, Frame, location->frames->len - 1);
}

static bool is_later_variant(const Search *search, const char *symbol, int variant)
{
    g_autofree char *name = symbol_variant(symbol) > variant ? name_of_symbol(symbol) : NULL;
    return g_strcmp0(name, search->name) == 0;
}

/* Whether it is a constructor or destructor that leaves its work to another of its variants. */
static bool delegates(const Search *search, const char *symbol, uint32_t copy)
{
    const Routine *routine = search->routine;
    const Graph *graph = routine->graph;
    const Symbol *own =
        copy == 0 ? symbol_table_find(search->contents->symbols, graph->steps[graph->entry].address)
                  : NULL;
    symbol = own ? own->name : symbol;
    int variant = symbol_variant(symbol);
    /* gcc has one name for all the variants that it inlines, where only deleting is sure to
     * delegate. */
    bool may_inline =
        variant && routine->body && (!routine->body->is_from_gcc || strstr(symbol, "D0Ev"));
    for (uint32_t i = copy + 1; may_inline && i < routine->body->copies->len; i++)
        if (routine_copy(routine, i)->parent == copy &&
            is_later_variant(search, routine_copy(routine, i)->symbol, variant))
            return true;
    for (uint32_t i = 0; variant && i < graph->count; i++) {
        const Symbol *callee = symbol_table_find(search->contents->symbols, graph->steps[i].callee);
        if (!callee || callee->range.start == graph->steps[graph->entry].address ||
            (routine->body && routine->origins[i].copy != copy))
            continue;
        g_autofree char *bare = g_strndup(callee->name, strcspn(callee->name, "@"));
        if (is_later_variant(search, bare, variant))
            return true;
    }
    return false;
}

static bool add_exit(Search *search, const Graph *graph, uint32_t step, ProbeSite model,
                     GError **error)
{
    g_autoptr(Location) location = symbolizer_resolve(search->contents->symbolizer,
                                                      graph->steps[step].address, ROLE_INTERRUPTED);
    g_autoptr(GArray) steps = g_array_append_val(steps_new(), step);
    model.role = PROBE_SPAN_END;
    model.file = outermost(location)->file;
    model.line = outermost(location)->line;
    if (graph->steps[step].effect == EFFECT_CALL)
        place_answer_add_caveat(search->answer, search->name, TAIL_CALL_CAVEAT);
    return sites_add(search->answer->sites, search->contents, graph, steps, &model, error);
}

/* A jump to the rest of the same function is no exit. */
static bool add_exits(Search *search, const Graph *graph, const ProbeSite *model, GError **error)
{
    g_autoptr(GPtrArray) rests = g_ptr_array_new_with_free_func((GDestroyNotify)graph_free);
    for (size_t next = 0; graph; graph = next < rests->len ? rests->pdata[next++] : NULL) {
        g_autoptr(GArray) exits = steps_new();
        if (!bounds_find_exits(graph, exits, error))
            return false;
        for (size_t i = 0; i < exits->len; i++) {
            uint64_t callee = graph->steps[step_at(exits, i)].callee;
            const Symbol *symbol = symbol_table_find(search->contents->symbols, callee);
            g_autofree char *name =
                symbol && symbol_is_remainder(symbol->name) ? name_of_symbol(symbol->name) : NULL;
            if (g_strcmp0(name, search->name) != 0) {
                if (!add_exit(search, graph, step_at(exits, i), *model, error))
                    return false;
            } else if (g_hash_table_add(search->done,
                                        g_strdup_printf("%" G_GUINT64_FORMAT " rest", callee))) {
                Graph *rest = graph_new(search->contents, callee, NULL, error);
                if (!rest)
                    return false;
                g_ptr_array_add(rests, rest);
            }
        }
    }
    return true;
}

static bool add_out_of_line(Search *search, uint64_t entry, GError **error)
{
    const Graph *graph = search->routine->graph;
    bool is_span = search->question->task == FIND_FRAMES;
    g_autoptr(Location) location =
        symbolizer_resolve(search->contents->symbolizer, entry, ROLE_INTERRUPTED);
    const Frame *frame = outermost(location);
    const ProbeSite model = {
        .role = is_span ? PROBE_SPAN_START : search->question->role,
        /* Go moves its stacks, so there the stack pointer pairs nothing. */
        .bounds_frame = is_span ? !graph->is_go : search->question->role == PROBE_COUNT,
        .function = frame->function ?: (char *)search->name,
        .file = frame->file,
        .line = frame->function_line ?: frame->line,
    };
    g_autoptr(GArray) steps = steps_new();
    return bounds_find_entry(search->contents, graph, model.role == PROBE_COUNT, steps, error) &&
           sites_add(search->answer->sites, search->contents, graph, steps, &model, error) &&
           (!is_span || add_exits(search, graph, &model, error));
}

static bool is_twin(const Routine *routine, uint32_t copy, SourceLine declaration)
{
    return copy > 0 && is_same_column(routine_copy(routine, copy)->declaration, declaration);
}

/* Of the copies with this declaration, the one whose code comes next, or else last. */
static uint32_t nearest_twin(const Routine *routine, uint32_t step, SourceLine declaration)
{
    uint32_t count = routine->graph->count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = step + i < count ? step + i : count - 1 - i;
        for (uint32_t copy = routine->origins[at].copy; copy > 0;
             copy = routine_copy(routine, copy)->parent)
            if (is_twin(routine, copy, declaration))
                return copy;
    }
    return 0;
}

/* An inlined call's marker names only the function's declaration. Its entry names one marker, and
 * the optimizer may have made more. */
static GArray *markers_of_copy(const Routine *routine, uint32_t copy)
{
    SourceLine declaration = routine_copy(routine, copy)->declaration;
    g_autofree bool *has_marker = g_new0(bool, routine->body->copies->len);
    GArray *steps = steps_new();
    for (size_t i = 0; i < routine->markers->len; i++) {
        const Marker *marker = &g_array_index(routine->markers, Marker, i);
        if (!is_same_column(marker->place, declaration))
            continue;
        uint32_t owner = routine->body->copies->len - 1;
        while (owner > 0 && (has_marker[owner] ||
                             routine_copy(routine, owner)->entry !=
                                 routine->graph->steps[marker->step].address ||
                             !is_twin(routine, owner, declaration)))
            owner--;
        has_marker[owner] = true;
        if ((owner ?: nearest_twin(routine, marker->step, declaration)) == copy)
            g_array_append_val(steps, marker->step);
    }
    return steps;
}

static bool add_inlined_ends(Search *search, Region *region, const GArray *starts, ProbeSite model,
                             GError **error)
{
    const Graph *graph = search->routine->graph;
    g_autoptr(GArray) after = steps_new(), last = steps_new();
    g_autoptr(GArray) early = g_array_new(false, false, sizeof(ProbeSite));
    region_find_ends(region, starts, after, last);
    for (uint32_t i = 0; i < graph->count; i++) {
        const Step *step = &graph->steps[i];
        if (!region->holds[i])
            continue;
        if (step->exit == EXIT_SOMETIMES)
            return bounds_refuse_conditional_exit(error);
        if (step->exit != EXIT_NEVER && step->effect == EFFECT_CALL)
            place_answer_add_caveat(search->answer, search->name, TAIL_CALL_CAVEAT);
    }
    model.role = PROBE_SPAN_END;
    bool is_added = sites_add(early, search->contents, graph, after, &model, error);
    g_array_insert_vals(search->answer->sites, search->first_site, early->data, early->len);
    return is_added &&
           sites_add(search->answer->sites, search->contents, graph, last, &model, error);
}

static bool add_inlined(Search *search, uint32_t copy, GError **error)
{
    const Routine *routine = search->routine;
    const Graph *graph = routine->graph;
    g_auto(Region) region = {.routine = routine, .holds = g_new0(bool, graph->count)};
    for (uint32_t i = 0; i < graph->count; i++)
        region.holds[i] = routine_is_within(routine, i, copy);

    bool is_span = search->question->task == FIND_FRAMES;
    const SourceCopy *source = routine_copy(routine, copy);
    const ProbeSite model = {
        .role = is_span ? PROBE_SPAN_START : search->question->role,
        .function = (char *)source->function,
        .file = (char *)source->declaration.file.path,
        .line = source->declaration.line,
    };
    g_autoptr(GArray) marked = markers_of_copy(routine, copy), starts = steps_new();
    if (!bounds_check_complete(graph, error) ||
        !(marked->len ? region_starts_by_markers(&region, marked, starts, error)
                      : region_starts_by_effects(&region, starts, error)) ||
        !sites_add(search->answer->sites, search->contents, graph, starts, &model, error) ||
        (is_span && !add_inlined_ends(search, &region, starts, model, error))) {
        g_prefix_error(error, "where it is inlined into %s, ",
                       routine_copy(routine, 0)->function ?: "a function");
        return false;
    }
    if (region.caveat)
        place_answer_add_caveat(search->answer, search->name, region.caveat);
    return true;
}

static bool add_instance(Search *search, const CatalogFunction *function, const Instance *instance,
                         GError **error)
{
    if (!g_hash_table_add(search->done, g_strdup_printf("%" G_GUINT64_FORMAT " %u", instance->entry,
                                                        instance->copy)))
        return true;
    const Graph *latest = search->routine ? search->routine->graph : NULL;
    if (!latest || latest->steps[latest->entry].address != instance->entry) {
        g_clear_pointer(&search->routine, routine_free);
        search->routine = routine_new(search->contents, instance->entry, instance->body, error);
    }
    if (!search->routine)
        return false;
    if (delegates(search, function->symbol, instance->copy))
        return true;
    return instance->copy ? add_inlined(search, instance->copy, error)
                          : add_out_of_line(search, instance->entry, error);
}

void functions_find(const Contents *contents, const GPtrArray *catalog,
                    const PlaceQuestion *question, PlaceAnswer *answer)
{
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {.contents = contents, .question = question, .answer = answer, .done = done};
    for (size_t i = 0; i < question->id_count && question->ids[i] < catalog->len; i++) {
        const CatalogFunction *function = catalog->pdata[question->ids[i]];
        g_autoptr(GError) error = NULL;
        search.name = function->name;
        search.first_site = answer->sites->len;
        for (size_t j = 0; j < function->instances->len && !error && !answer_is_full(answer); j++)
            add_instance(&search, function, &g_array_index(function->instances, Instance, j),
                         &error);
        if (error) {
            g_array_set_size(answer->sites, search.first_site);
            place_answer_refuse(answer, function->name, error);
        }
    }
    g_clear_pointer(&search.routine, routine_free);
}
