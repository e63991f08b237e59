/* A catalog's life, and its one way of giving a row an id. */
#include "store/catalog.h"

#include "common/fd.h"
#include "store/catalog_rows.h"
#include "store/claim.h"

#include <string.h>

/* About 5 MB. */
#define CACHED_ROWS 50000
/* Five minutes at most, or processes that have ended would fill the cache. */
#define ROWS_CACHED_COMMITS 60
/* An hour at most, after which locations that are still unknown are asked about again. */
#define LOCATIONS_CACHED_COMMITS 720

static const struct {
    const char *find;
    const char *insert;
} statements[TABLE_COUNT] = {
    [TABLE_THREAD] = {"find_thread", "insert_thread"},
    [TABLE_PROCESS] = {"find_process", "insert_process"},
    [TABLE_LOCATION] = {"find_location", NULL},
    [TABLE_FUNCTION] = {"find_function", "insert_function"},
    [TABLE_FILE] = {"find_file", "insert_file"},
    [TABLE_MODULE] = {"find_module", "insert_module"},
};

static guint hash_key(const void *key)
{
    return g_string_hash(key);
}

static gboolean same_key(const void *one, const void *other)
{
    return g_string_equal(one, other);
}

static void forget_recent_threads(Catalog *catalog)
{
    for (size_t i = 0; i < RECENT_THREADS; i++) {
        g_free(catalog->recent_threads[i].comm);
        catalog->recent_threads[i] = (RecentThread){0};
    }
}

static void forget_rows(Catalog *catalog)
{
    g_hash_table_remove_all(catalog->ids);
    g_hash_table_remove_all(catalog->module_ids);
    memcpy(catalog->last_forgotten_id, catalog->last_id, sizeof catalog->last_id);
    catalog->last_forgotten_process_key = catalog->store->highest_process_key;
}

static void catalog_clear(void *pointer)
{
    Catalog *catalog = pointer;
    if (catalog->store->continuous_catalog == catalog)
        catalog->store->continuous_catalog = NULL;
    fd_clear(&catalog->claim);
    row_log_free(catalog->log);
    g_hash_table_unref(catalog->ids);
    g_hash_table_unref(catalog->module_ids);
    location_cache_free(catalog->locations);
    new_locations_free(catalog->new_locations);
    g_string_free(catalog->scratch, true);
    forget_recent_threads(catalog);
}

Catalog *catalog_open(Session *session, bool continuous)
{
    Store *store = session->store;
    if (session->error)
        return NULL;
    if (continuous && store->continuous_catalog)
        return g_rc_box_acquire(store->continuous_catalog);

    g_autoptr(Catalog) catalog = g_rc_box_new0(Catalog);
    catalog->store = store;
    catalog->recording_id = session->recording_id;
    catalog->continuous = continuous;
    catalog->claim = store_claim_recording(store, session->recording_id, &session->error);
    catalog->log = row_log_new();
    catalog->new_locations = new_locations_new();
    catalog->locations = location_cache_new();
    catalog->ids = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    catalog->module_ids = g_hash_table_new(NULL, NULL);
    catalog->scratch = g_string_new(NULL);
    session_row(session, "last_ids", NO_VALUES, catalog->last_id, TABLE_COUNT);
    forget_rows(catalog);
    if (session->error)
        return NULL;
    if (continuous)
        store->continuous_catalog = catalog;
    return g_steal_pointer(&catalog);
}

void catalog_unref(Catalog *catalog)
{
    g_rc_box_release_full(catalog, catalog_clear);
}

void catalog_write(const Catalog *catalog, Session *session)
{
    row_log_write(catalog->log, session);
    new_locations_write(catalog->new_locations, session);
}

void catalog_committed(Catalog *catalog)
{
    row_log_clear(catalog->log);
    new_locations_clear(catalog->new_locations);
    if (!catalog->continuous)
        return;
    /* Otherwise SQLite's cache fills with pages that are written once and never read. */
    sqlite3_db_release_memory(catalog->store->database);
    if (++catalog->commits % ROWS_CACHED_COMMITS == 0 ||
        g_hash_table_size(catalog->ids) > CACHED_ROWS)
        forget_rows(catalog);
    if (catalog->commits >= LOCATIONS_CACHED_COMMITS)
        catalog_forget(catalog);
}

size_t catalog_waiting_bytes(const Catalog *catalog)
{
    return row_log_size_bytes(catalog->log) + new_locations_size_bytes(catalog->new_locations);
}

void catalog_forget(Catalog *catalog)
{
    forget_rows(catalog);
    forget_recent_threads(catalog);
    location_cache_free(catalog->locations);
    catalog->locations = location_cache_new();
    catalog->commits = 0;
}

static int64_t find_in_store(Catalog *catalog, CatalogRow *row)
{
    int64_t columns[2] = {0};
    Session session = session_read(catalog->store, catalog->recording_id);
    if (session_row(&session, statements[row->table].find,
                    (Values){row->values.items, row->key_count}, columns, 2) &&
        catalog->in_use)
        id_set_add(catalog->in_use[row->table], columns[0]);
    session_end(&session, NULL);
    row->blank = columns[1];
    return columns[0];
}

/* Leaves the row's key in catalog->scratch. */
static void spell_key(Catalog *catalog, const CatalogRow *row)
{
    GString *key = g_string_truncate(catalog->scratch, 0);
    g_string_append_c(key, row->table);
    for (size_t i = 0; i < row->key_count; i++) {
        const Value *value = &row->values.items[i];
        g_string_append_c(key, value->kind);
        if (value->kind == VALUE_NUMBER)
            g_string_append_len(key, (const char *)&value->number, sizeof value->number);
        else if (value->kind == VALUE_TEXT)
            g_string_append_len(key, value->text, strlen(value->text) + 1);
    }
}

/* The key and its bytes are one allocation. */
static void remember_spelt(Catalog *catalog, int64_t id)
{
    const GString *spelt = catalog->scratch;
    GString *key = g_malloc(sizeof *key + spelt->len);
    *key = (GString){.str = memcpy(key + 1, spelt->str, spelt->len), .len = spelt->len};
    g_hash_table_insert(catalog->ids, key, GSIZE_TO_POINTER(id));
}

void catalog_row_remember(Catalog *catalog, const CatalogRow *row, int64_t id)
{
    spell_key(catalog, row);
    remember_spelt(catalog, id);
}

int64_t catalog_row_find(Catalog *catalog, CatalogRow *row)
{
    spell_key(catalog, row);
    int64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(catalog->ids, catalog->scratch));
    if (id != 0 || !catalog->continuous || row->is_not_stored)
        return id;
    id = find_in_store(catalog, row);
    if (id != 0)
        remember_spelt(catalog, id);
    return id;
}

int64_t catalog_row_id(Catalog *catalog, CatalogRow *row)
{
    int64_t id = catalog_row_find(catalog, row);
    if (id != 0)
        return id;
    id = ++catalog->last_id[row->table];
    remember_spelt(catalog, id);
    row->added = true;

    Value values[CATALOG_ROW_VALUES + 1];
    memcpy(values, row->values.items, row->values.count * sizeof(Value));
    if (!catalog->continuous)
        values[0] = sql_known(0);
    values[row->values.count] = sql_number(id);
    if (row->table == TABLE_LOCATION)
        new_locations_add(catalog->new_locations, id, (Values){values, row->values.count});
    else
        row_log_add(catalog->log, statements[row->table].insert,
                    (Values){values, row->values.count + 1});
    return id;
}
