#include "store/resymbolize.h"

#include "store/catalog.h"
#include "store/claim.h"

/* How much a location tells. */
typedef enum {
    TELLS_NOTHING,
    TELLS_PART,
    TELLS_FUNCTION,
    TELLS_LINE,
} Worth;

/* A row of the statement list_locations. */
typedef struct {
    int64_t id;
    int64_t address;
    int64_t role;
    int64_t has_line;
    int64_t has_function;
    int64_t has_part;
} StoredLocation;

static Worth worth_of(bool has_line, bool has_function, bool has_part)
{
    return has_line       ? TELLS_LINE
           : has_function ? TELLS_FUNCTION
           : has_part     ? TELLS_PART
                          : TELLS_NOTHING;
}

static bool is_better(const Location *location, const StoredLocation *stored)
{
    bool has_line = false;
    bool has_function = false;
    for (guint i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        has_line |= frame->line != 0;
        has_function |= frame->function != NULL;
    }
    bool has_part = location->part != PART_UNKNOWN || location->function_start != 0;
    return (has_function || !stored->has_function) &&
           worth_of(has_line, has_function, has_part) >
               worth_of(stored->has_line, stored->has_function, stored->has_part);
}

static int64_t improve_module(Catalog *catalog, Session *session, const SymbolSource *source,
                              sqlite3_stmt *row)
{
    int64_t module_id = sqlite3_column_int64(row, 0);
    ModuleInfo module = {module_id, column_text(row, 1), column_text(row, 2), column_text(row, 3),
                         sqlite3_column_int64(row, 4)};
    SymbolLevel stored_level = sqlite3_column_int(row, 5);
    SymbolLevel level = source->open(&module, stored_level, source->context);
    if (level == SYMBOLS_NONE)
        return 0;
    if (level > stored_level)
        catalog_set_symbols(catalog, module_id, level, NULL, NULL);

    int64_t improved = 0;
    g_autoptr(GArray) locations = session_rows(
        session, "list_locations", VALUES(sql_number(module_id)), sizeof(StoredLocation));
    for (guint i = 0; i < locations->len; i++) {
        const StoredLocation *stored = &g_array_index(locations, StoredLocation, i);
        g_autoptr(Location) location =
            source->resolve(stored->address, stored->role, source->context);
        if (location && is_better(location, stored)) {
            catalog_set_location(catalog, stored->id, location);
            improved++;
        }
    }
    return improved;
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

bool store_resymbolize(Store *store, int64_t recording_id, const SymbolSource *source,
                       int64_t *improved, GError **error)
{
    *improved = 0;
    g_autoptr(Catalog) catalog = claim(store, recording_id, error);
    if (!catalog)
        return false;

    Session reading = session_read(store, recording_id);
    sqlite3_stmt *module = session_query(&reading, "list_modules", NO_VALUES);
    while (session_next(&reading, module))
        *improved += improve_module(catalog, &reading, source, module);
    if (!session_end(&reading, error))
        return false;

    Session writing = session_begin(store, recording_id, STORE_PATIENCE_MS);
    catalog_write(catalog, &writing);
    return session_end(&writing, error);
}
