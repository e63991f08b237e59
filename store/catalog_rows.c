/* What each kind of row holds, and what tells one from another. A `lookup` number only narrows the
 * search, except where it is made of a caller's key. Those that are made of ids and addresses keep
 * new rows close together in the index, so that a flush touches few pages. */
#include "store/catalog_rows.h"

#include "store/decimal.h"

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

static int64_t catalog_process(Catalog *catalog, const ProcessInfo *process)
{
    CatalogRow row = {TABLE_PROCESS, PROCESS_VALUES(salted(catalog, process->key), process),
                      .key_count = 2};
    row.is_not_stored = process->key > catalog->last_forgotten_process_key;
    catalog->store->highest_process_key = MAX(catalog->store->highest_process_key, process->key);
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
    row.is_not_stored = process_id > catalog->last_forgotten_id[TABLE_PROCESS];
    return catalog_row_id(catalog, &row);
}

int64_t catalog_sample_thread(Catalog *catalog, const Sample *sample)
{
    RecentThread *recent = &catalog->recent_threads[sample->tid % RECENT_THREADS];
    if (recent->process_key != sample->process->key || recent->tid != sample->tid ||
        g_strcmp0(recent->comm, sample->comm) != 0) {
        int64_t process_id = catalog_process(catalog, sample->process);
        g_free(recent->comm);
        *recent = (RecentThread){sample->process->key, sample->tid, g_strdup(sample->comm),
                                 catalog_thread(catalog, process_id, sample->tid, sample->comm)};
    }
    return recent->id;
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

static int64_t catalog_module(Catalog *catalog, const ModuleInfo *module)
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

static int64_t function_of(Catalog *catalog, const Frame *frame)
{
    CatalogRow row = FUNCTION_ROW(frame->function, frame->symbol, frame->function_line);
    return frame->function || frame->symbol ? catalog_row_id(catalog, &row) : 0;
}

static int64_t file_of(Catalog *catalog, const Frame *frame)
{
    CatalogRow row = FILE_ROW(frame->file);
    return frame->file ? catalog_row_id(catalog, &row) : 0;
}

static int64_t uncached_location(Catalog *catalog, int64_t module_id, const StackEntry *entry,
                                 NewLocationHandler handler, void *context)
{
    CatalogRow row = {TABLE_LOCATION,
                      VALUES(sql_number((int64_t)(((uint64_t)module_id << 24) + entry->address)),
                             sql_known(module_id), sql_number((int64_t)entry->address),
                             sql_number(entry->role)),
                      .key_count = 4};
    row.is_not_stored = module_id > catalog->last_forgotten_id[TABLE_MODULE];
    int64_t id = catalog_row_id(catalog, &row);
    location_cache_add(catalog->locations, module_id, entry->address, entry->role, id);
    if ((row.added || row.blank) && entry->module && handler)
        handler(entry, id, context);
    return id;
}

/* Outermost first, so that the callers that most stacks share get the shortest ids. */
void catalog_sample_locations(Catalog *catalog, const Sample *sample, NewLocationHandler handler,
                              void *context, GArray *ids)
{
    g_array_set_size(ids, sample->entry_count + (sample->end == STACK_TRUNCATED));
    if (sample->end == STACK_TRUNCATED)
        g_array_index(ids, int64_t, ids->len - 1) = catalog_marker(catalog, MARKER_TRUNCATED);
    const ModuleInfo *module = NULL;
    int64_t module_id = 0;
    for (size_t i = sample->entry_count; i-- > 0;) {
        const StackEntry *entry = &sample->entries[i];
        if (entry->module != module) {
            module = entry->module;
            module_id = module ? catalog_module(catalog, module) : 0;
        }
        g_array_index(ids, int64_t, i) =
            location_cache_find(catalog->locations, module_id, entry->address, entry->role)
                ?: uncached_location(catalog, module_id, entry, handler, context);
    }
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
        new_locations_describe(catalog->new_locations, id,
                               &(LocationFacts){.function = function_of(catalog, &frame)},
                               catalog->log);
    return id;
}

/* NULL if there are none. */
static char *pack_inlined(Catalog *catalog, const Frame *frames, guint count)
{
    if (count == 0)
        return NULL;
    GString *text = g_string_new("[");
    for (guint i = 0; i < count; i++) {
        g_string_append_c(text, '[');
        decimal_append(text, function_of(catalog, &frames[i]), ',');
        decimal_append(text, file_of(catalog, &frames[i]), ',');
        decimal_append(text, frames[i].line, ',');
        decimal_append(text, frames[i].own, ']');
        g_string_append_c(text, i + 1 < count ? ',' : ']');
    }
    return g_string_free(text, false);
}

void catalog_set_location(Catalog *catalog, int64_t location_id, const Location *location)
{
    const Frame *frames = (const Frame *)location->frames->data;
    const Frame *outermost = &frames[location->frames->len - 1];
    g_autofree char *inlined = pack_inlined(catalog, frames, location->frames->len - 1);
    LocationFacts facts = {
        .function = function_of(catalog, outermost),
        .file = file_of(catalog, outermost),
        .line = outermost->line,
        .own = outermost->own,
        .follows_body = location->follows_body,
        .unoptimized = location->unoptimized,
        .part = location->part,
        .function_start = location->function_start,
        .inlined = inlined,
    };
    new_locations_describe(catalog->new_locations, location_id, &facts, catalog->log);
}
