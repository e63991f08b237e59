#include "store/resymbolize.h"

#include "store/catalog.h"
#include "store/claim.h"

/* A row of the statement list_locations. */
typedef struct {
    int64_t id;
    int64_t address;
    int64_t role;
    int64_t has_line;
    int64_t name_count;
    int64_t part;
    int64_t follows_body;
    int64_t function_start;
} StoredLocation;

static void improvement_clear(void *pointer)
{
    Improvement *improvement = pointer;
    g_free(improvement->path);
    g_free(improvement->build_id);
}

static bool is_better(const Location *location, const StoredLocation *stored)
{
    bool has_line = false;
    int64_t name_count = 0;
    for (guint i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        has_line |= frame->line != 0;
        name_count += frame->function != NULL;
    }
    return has_line >= stored->has_line && name_count >= stored->name_count &&
           (has_line > stored->has_line || name_count > stored->name_count);
}

static GArray *queries_for(const GArray *locations)
{
    GArray *queries = g_array_new(false, false, sizeof(AddressQuery));
    for (guint i = 0; i < locations->len; i++) {
        const StoredLocation *stored = &g_array_index(locations, StoredLocation, i);
        bool after_call = stored->role == ROLE_CALLER || stored->part == PART_RETURN;
        AddressQuery query = {stored->address, after_call ? ROLE_CALLER : ROLE_INTERRUPTED};
        if (stored->role == ROLE_DATA)
            query.role = ROLE_DATA;
        g_array_append_val(queries, query);
    }
    return queries;
}

static int64_t replace_worse(Catalog *catalog, const GArray *locations, const Symbols *symbols)
{
    int64_t improved = 0;
    for (guint i = 0; i < locations->len; i++) {
        const StoredLocation *stored = &g_array_index(locations, StoredLocation, i);
        Location location = *(Location *)symbols->locations->pdata[i];
        if (!is_better(&location, stored))
            continue;
        location.part = stored->part;
        location.follows_body = stored->follows_body;
        location.function_start = location.function_start ?: (uint64_t)stored->function_start;
        catalog_set_location(catalog, stored->id, &location);
        improved++;
    }
    return improved;
}

static Improvement improve_module(Catalog *catalog, Session *session, sqlite3_stmt *row,
                                  SymbolSource source, void *context)
{
    int64_t id = sqlite3_column_int64(row, 0);
    g_autoptr(GArray) locations =
        session_rows(session, "list_locations", VALUES(sql_number(id)), sizeof(StoredLocation));
    g_autoptr(GArray) addresses = queries_for(locations);
    const StoredModule module = {
        .info = {id, column_text(row, 1), column_text(row, 2), column_text(row, 3),
                 sqlite3_column_int64(row, 4)},
        .level = sqlite3_column_int(row, 5),
        .missing_file = column_text(row, 6),
        .addresses = addresses,
    };
    g_autoptr(Symbols) symbols = source(&module, context);
    int64_t improved = symbols ? replace_worse(catalog, locations, symbols) : 0;
    if (symbols && (symbols->level > module.level ||
                    (symbols->level == module.level && !symbols->missing_file)))
        catalog_set_symbols(catalog, id, symbols->level, NULL, symbols->missing_file);
    return (Improvement){g_strdup(module.info.path), g_strdup(module.info.build_id), improved};
}

/* The catalog's claim keeps the recording from being written or deleted meanwhile. */
static Catalog *claim(Store *store, int64_t recording_id, GError **error)
{
    Session session = session_begin(store, recording_id, STORE_PATIENCE_MS);
    session_require_ended(&session);
    bool continuous = session_value(&session, "is_continuous", NO_VALUES);
    g_autoptr(Catalog) catalog = catalog_open(&session, continuous);
    if (catalog && !continuous)
        catalog_load_names(catalog, &session);
    return session_end(&session, error) ? g_steal_pointer(&catalog) : NULL;
}

GArray *store_resymbolize(Store *store, int64_t recording_id, SymbolSource source, void *context,
                          GError **error)
{
    g_autoptr(Catalog) catalog = claim(store, recording_id, error);
    if (!catalog)
        return NULL;

    g_autoptr(GArray) improvements = g_array_new(false, false, sizeof(Improvement));
    g_array_set_clear_func(improvements, improvement_clear);
    Session reading = session_read(store, recording_id);
    sqlite3_stmt *module =
        session_query(&reading, "list_lacking_modules", VALUES(sql_number(SYMBOLS_LINES)));
    while (session_next(&reading, module)) {
        Improvement improvement = improve_module(catalog, &reading, module, source, context);
        g_array_append_val(improvements, improvement);
    }
    if (!session_end(&reading, error))
        return NULL;

    Session writing = session_begin(store, recording_id, STORE_PATIENCE_MS);
    catalog_write(catalog, &writing);
    return session_end(&writing, error) ? g_steal_pointer(&improvements) : NULL;
}
