/* What each kind of row holds, and what tells one from another. A `lookup` number only narrows the
 * search, except where it is made of a caller's key. Those that are made of ids and addresses keep
 * new rows close together in the index, so that a flush touches few pages. */
#include "store/catalog_rows.h"

static int64_t hash_text(const char *text)
{
    return text ? (int32_t)g_str_hash(text) : 0;
}

static Value salted(const Catalog *catalog, uint64_t key)
{
    return sql_number((int64_t)(catalog->store->key_salt + key));
}

#define PROCESS_VALUES(first, process)                                                             \
    VALUES(first, sql_number((process)->pid), sql_known((process)->parent_pid),                    \
           sql_text((process)->comm), sql_text((process)->argv), sql_number((process)->uid),       \
           sql_text((process)->unit), sql_known((process)->start_ns),                              \
           sql_known((process)->end_ns))

int64_t catalog_process(Catalog *catalog, const ProcessInfo *process)
{
    CatalogRow row = {TABLE_PROCESS, PROCESS_VALUES(salted(catalog, process->key), process),
                      .key_count = 2};
    int64_t id = catalog_row_id(catalog, &row);
    if (row.added && catalog->run > 0)
        row_log_add(catalog->log, "set_process_run",
                    VALUES(sql_number(id), sql_number(catalog->run)));
    return id;
}

void catalog_update_process(Catalog *catalog, const ProcessInfo *process)
{
    CatalogRow row = {TABLE_PROCESS, PROCESS_VALUES(salted(catalog, process->key), process),
                      .key_count = 2};
    int64_t id = catalog_row_find(catalog, &row);
    if (id != 0)
        row_log_add(catalog->log, "update_process", PROCESS_VALUES(sql_number(id), process));
}

/* Its `lookup` must tell it from every other group, so it is 64 bits of a digest. */
int64_t catalog_process_group(Catalog *catalog, const char *unit, const char *comm, Value uid)
{
    g_autofree char *text = g_strdup_printf("%d%d%d %" G_GINT64_FORMAT " %s/%s", !unit, !comm,
                                            uid.kind, uid.number, unit ?: "", comm ?: "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[16] = '\0';
    Value none = sql_known(0);
    CatalogRow row = {TABLE_PROCESS,
                      VALUES(sql_number((int64_t)g_ascii_strtoull(digest, NULL, 16)), none, none,
                             sql_text(comm), none, uid, sql_text(unit), none, none),
                      .key_count = 2};
    return catalog_row_id(catalog, &row);
}

int64_t catalog_thread(Catalog *catalog, int64_t process_id, uint32_t tid, const char *comm)
{
    CatalogRow row = {TABLE_THREAD,
                      VALUES(sql_number(process_id * 4096 + tid % 4096), sql_number(process_id),
                             sql_known(tid), sql_text(comm)),
                      .key_count = 4};
    return catalog_row_id(catalog, &row);
}

/* Without an identity, only the caller's key says that two modules are the same. */
static int64_t module_id(Catalog *catalog, const ModuleInfo *module,
                         int64_t (*get)(Catalog *, CatalogRow *))
{
    void *key = GSIZE_TO_POINTER(module->key);
    int64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(catalog->module_ids, key));
    if (id != 0)
        return id;
    Value lookup =
        module->identity ? sql_number(hash_text(module->identity)) : salted(catalog, module->key);
    CatalogRow row = {TABLE_MODULE,
                      VALUES(lookup, sql_text(module->path), sql_text(module->identity),
                             sql_text(module->build_id), sql_known(module->modified_ns)),
                      .key_count = 3};
    id = get(catalog, &row);
    if (id != 0)
        g_hash_table_insert(catalog->module_ids, key, GSIZE_TO_POINTER(id));
    return id;
}

int64_t catalog_module(Catalog *catalog, const ModuleInfo *module)
{
    return module_id(catalog, module, catalog_row_id);
}

int64_t catalog_known_module(Catalog *catalog, const ModuleInfo *module)
{
    return module_id(catalog, module, catalog_row_find);
}

void catalog_set_symbols(Catalog *catalog, int64_t module_id, SymbolLevel level,
                         const char *problem, const char *missing_file)
{
    row_log_add(catalog->log, "update_module",
                VALUES(sql_number(module_id), sql_number(level), sql_text(problem),
                       sql_text(missing_file)));
}

#define FUNCTION_ROW(name, symbol, line)                                                           \
    {                                                                                              \
        TABLE_FUNCTION,                                                                            \
            VALUES(sql_number(hash_text((symbol) ?: (name))), sql_text(name), sql_text(symbol),    \
                   sql_known(line)),                                                               \
            .key_count = 4                                                                         \
    }

#define FILE_ROW(path)                                                                             \
    {                                                                                              \
        TABLE_FILE, VALUES(sql_number(hash_text(path)), sql_text(path)), .key_count = 2            \
    }

void catalog_load_names(Catalog *catalog, Session *session)
{
    sqlite3_stmt *query = session_query(session, "list_functions", NO_VALUES);
    while (session_next(session, query)) {
        CatalogRow row = FUNCTION_ROW(column_text(query, 1), column_text(query, 2),
                                      sqlite3_column_int64(query, 3));
        catalog_row_remember(catalog, &row, sqlite3_column_int64(query, 0));
    }
    query = session_query(session, "list_files", NO_VALUES);
    while (session_next(session, query)) {
        CatalogRow row = FILE_ROW(column_text(query, 1));
        catalog_row_remember(catalog, &row, sqlite3_column_int64(query, 0));
    }
}

static void set_frame(Catalog *catalog, int64_t location_id, guint depth, const Frame *frame)
{
    CatalogRow function = FUNCTION_ROW(frame->function, frame->symbol, frame->function_line);
    CatalogRow file = FILE_ROW(frame->file);
    int64_t function_id = frame->function || frame->symbol ? catalog_row_id(catalog, &function) : 0;
    int64_t file_id = frame->file ? catalog_row_id(catalog, &file) : 0;
    row_log_add(catalog->log, "set_frame",
                VALUES(sql_number(location_id), sql_number(depth), sql_known(function_id),
                       sql_known(file_id), sql_known(frame->line), sql_number(frame->own)));
}

int64_t catalog_location(Catalog *catalog, int64_t module_id, uint64_t address, AddressRole role,
                         bool *unknown)
{
    LocationCache *cache = catalog->locations;
    int64_t id = cache ? location_cache_find(cache, module_id, address, role) : 0;
    *unknown = false;
    if (id != 0)
        return id;
    CatalogRow row = {TABLE_LOCATION,
                      VALUES(sql_number((int64_t)(((uint64_t)module_id << 24) + address)),
                             sql_known(module_id), sql_number((int64_t)address), sql_number(role)),
                      .key_count = 4};
    id = catalog_row_id(catalog, &row);
    if (cache)
        location_cache_add(cache, module_id, address, role, id);
    if (row.added)
        set_frame(catalog, id, 0, &(Frame){0});
    *unknown = row.added || row.blank;
    return id;
}

int64_t catalog_marker(Catalog *catalog, Marker marker)
{
    CatalogRow row = {
        TABLE_LOCATION,
        VALUES(sql_number(marker), sql_known(0), sql_known(0), sql_number(ROLE_CALLER)),
        .key_count = 4};
    int64_t id = catalog_row_id(catalog, &row);
    Frame frame = {.function = marker == MARKER_TRUNCATED ? "[truncated]" : "[other]"};
    if (row.added)
        set_frame(catalog, id, 0, &frame);
    return id;
}

void catalog_set_location(Catalog *catalog, int64_t location_id, const Location *location)
{
    Value id = sql_number(location_id);
    Value frame_count = sql_number(location->frames->len);
    row_log_add(catalog->log, "update_location",
                VALUES(id, sql_number(location->part), sql_number(location->follows_body),
                       sql_known((int64_t)location->function_start), frame_count,
                       sql_number(location->unoptimized)));
    row_log_add(catalog->log, "trim_frames", VALUES(id, frame_count));
    for (guint depth = 0; depth < location->frames->len; depth++)
        set_frame(catalog, location_id, depth, &g_array_index(location->frames, Frame, depth));
}
