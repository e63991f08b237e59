#include "symbolizer/places/catalog.h"

#include "symbolizer/names.h"
#include "symbolizer/paths.h"
#include "symbolizer/places/routine.h"

typedef struct {
    const Contents *contents;
    GPtrArray *functions;
    GHashTable *by_name;
    GHashTable *bodies; /* by their entries */
    bool has_user_lines;
} Builder;

static void catalog_function_free(void *pointer)
{
    CatalogFunction *function = pointer;
    g_free(function->name);
    g_array_unref(function->instances);
    g_free(function);
}

static void add(Builder *builder, const char *name, const char *symbol, bool own, Instance instance)
{
    g_autofree char *key = g_strjoin("\n", own ? "own" : "", name, symbol, NULL);
    CatalogFunction *function = g_hash_table_lookup(builder->by_name, key);
    if (!function) {
        function = g_new(CatalogFunction, 1);
        *function = (CatalogFunction){g_strdup(name), symbol, own,
                                      g_array_new(false, false, sizeof(Instance))};
        g_ptr_array_add(builder->functions, function);
        g_hash_table_insert(builder->by_name, g_steal_pointer(&key), function);
    }
    g_array_append_val(function->instances, instance);
}

/* A call that gets there has passed through the function of that name, or goes on to it. */
static bool is_auxiliary(const Symbol *symbol)
{
    return symbol->is_stub || symbol_is_fragment(symbol->name) ||
           symbol_is_remainder(symbol->name) || g_str_has_prefix(symbol->name, "_ZT") ||
           g_str_has_suffix(symbol->name, ".resolver");
}

static bool starts_calls(const Contents *contents, uint64_t entry)
{
    const Symbol *first = symbol_table_find(contents->symbols, entry);
    for (const Symbol *symbol = first; symbol;
         symbol = symbol_table_next_alias(contents->symbols, symbol))
        if (symbol->is_resolver)
            return false;
    return !first || !is_auxiliary(first);
}

/* gcc may split a function in two, and then inline the rest where the function is declared. */
static bool is_inlined_remainder(const SourceBody *body, const SourceCopy *copy)
{
    const SourceCopy *parent = &g_array_index(body->copies, SourceCopy, copy->parent);
    return body->is_from_gcc && g_strcmp0(parent->function, copy->function) == 0 &&
           copy->call.line == copy->declaration.line &&
           copy->call.column == copy->declaration.column;
}

/* The file of a call that the copy makes, or else of an instruction of its own. */
static SourceFile file_of_code(const SourceBody *body, uint32_t copy)
{
    for (uint32_t i = copy + 1; i < body->copies->len; i++) {
        const SourceCopy *inner = &g_array_index(body->copies, SourceCopy, i);
        if (inner->parent == copy && inner->call.file.path)
            return inner->call.file;
    }
    const GArray *rows = line_table_rows(body->lines);
    for (size_t i = 0; i < body->ranges->len; i++) {
        Range range = g_array_index(body->ranges, Range, i);
        size_t end = rows_find(rows, range.end);
        for (size_t j = rows_find(rows, range.start); j < end; j++) {
            const LineRow *row = &g_array_index(rows, LineRow, j);
            const RangeEntry *call = range_map_find(body->calls, row->address);
            bool covers_code = j + 1 == end || row[1].address != row->address;
            if (covers_code && (call ? call->value + 1 : 0) == copy)
                return row->place.file;
        }
    }
    return (SourceFile){0};
}

/* gcc does not say where a lambda's functions are declared. */
static bool is_own(const Builder *builder, const SourceBody *body, uint32_t index)
{
    if (builder->contents->is_system)
        return false;
    const SourceCopy *copy = &g_array_index(body->copies, SourceCopy, index);
    SourceFile file = copy->declaration.file;
    if (!file.path && copy->function && strstr(copy->function, "lambda"))
        file = file_of_code(body, index);
    return file.path && !file.is_system;
}

static void add_body(Builder *builder, const SourceBody *body)
{
    uint64_t entry = graph_entry_among(builder->contents, body->ranges);
    if (g_hash_table_contains(builder->bodies, GSIZE_TO_POINTER(entry)))
        return;
    g_hash_table_insert(builder->bodies, GSIZE_TO_POINTER(entry), (void *)body);
    for (uint32_t i = 0; i < body->copies->len; i++) {
        const SourceCopy *copy = &g_array_index(body->copies, SourceCopy, i);
        bool is_call =
            i == 0 ? starts_calls(builder->contents, entry) : !is_inlined_remainder(body, copy);
        bool own = is_own(builder, body, i);
        builder->has_user_lines |= own;
        if (copy->function && is_call && !copy->is_wrapper)
            add(builder, copy->function, copy->symbol, own, (Instance){entry, body, i});
    }
}

static void add_code(Builder *builder, const char *name, const char *symbol, uint64_t entry)
{
    const SourceBody *body = g_hash_table_lookup(builder->bodies, GSIZE_TO_POINTER(entry));
    const SourceCopy *copy = body ? &g_array_index(body->copies, SourceCopy, 0) : NULL;
    bool own = copy ? is_own(builder, body, 0)
                    : !builder->contents->is_system && !builder->has_user_lines &&
                          !symbol_is_start_up(symbol);
    if (!copy || !copy->is_wrapper)
        add(builder, name, symbol, own, (Instance){entry, body, 0});
}

/* Which one the resolver picks is known only in the process, so each that it mentions is taken. */
static void add_implementations(Builder *builder, const char *name, const Symbol *resolver)
{
    const Contents *contents = builder->contents;
    g_autoptr(Graph) graph = graph_new(contents, resolver->range.start, NULL, NULL);
    for (uint32_t i = 0; graph && i < graph->count; i++) {
        uint64_t address = graph->steps[i].mentioned;
        if (address && call_frames_function(contents->frames, address).start == address)
            add_code(builder, name, resolver->name, address);
    }
}

static void add_symbols(Builder *builder, bool exported_only)
{
    const Symbol *symbol;
    for (size_t i = 0; (symbol = symbol_table_at(builder->contents->symbols, i)); i++) {
        if (is_auxiliary(symbol) || (exported_only && !symbol->exported))
            continue;
        g_autofree char *name = name_of_symbol(symbol->name);
        if (symbol->is_resolver)
            add_implementations(builder, name, symbol);
        else
            add_code(builder, name, symbol->name, symbol->range.start);
    }
}

static void add_go_table(Builder *builder)
{
    const Contents *contents = builder->contents;
    for (size_t i = 0; i < go_table_count(contents->go); i++) {
        GoFunction function;
        g_autoptr(Location) location = location_new();
        if (!go_table_function(contents->go, i, &function) ||
            symbol_table_find(contents->symbols, function.start) ||
            !go_table_lookup(contents->go, function.start, location))
            continue;
        const char *file = g_array_index(location->frames, Frame, location->frames->len - 1).file;
        if (g_strcmp0(file, "<autogenerated>") != 0)
            add(builder, function.name, function.name,
                !contents->is_system && file && !path_is_system_source(file),
                (Instance){.entry = function.start});
    }
}

GPtrArray *catalog_new(const Contents *contents, bool exported_only)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) bodies = g_hash_table_new(NULL, NULL);
    Builder builder = {contents, g_ptr_array_new_with_free_func(catalog_function_free), by_name,
                       bodies, false};
    DebugInfo *info = exported_only ? NULL : symbolizer_debug_info(contents->symbolizer);
    for (size_t unit = 0; info && unit < debug_info_unit_count(info); unit++) {
        const GPtrArray *all = debug_info_unit_bodies(info, unit);
        for (size_t i = 0; i < all->len; i++)
            add_body(&builder, all->pdata[i]);
    }
    add_symbols(&builder, exported_only);
    if (contents->go)
        add_go_table(&builder);
    return builder.functions;
}
