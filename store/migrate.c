#include "store/migrate.h"

#include "common/embed.h"
#include "store/internal.h"

EMBED_TEXT(schema_001, "schema/001_tables.sql");
EMBED_TEXT(schema_002, "schema/002_waits.sql");
EMBED_TEXT(schema_003, "schema/003_probes.sql");
EMBED_TEXT(schema_views, "schema/views.sql");
EMBED_TEXT(drop_views_sql, "store/sql/drop_views.sql");

const Schema *schema_current(void)
{
    static const char *const migrations[] = {schema_001, schema_002, schema_003};
    static const Schema schema = {migrations, G_N_ELEMENTS(migrations), schema_views};
    return &schema;
}

static bool drop_views(Store *store, GError **error)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(store, drop_views_sql, error);
    if (!query || store_step(store, query, error) < 0)
        return false;
    g_autofree char *script = g_strdup((const char *)sqlite3_column_text(query, 0));
    sqlite3_reset(query);
    return !script || store_execute(store, script, error);
}

/* The version is read under the write lock, as another process may just have done the work. */
static bool apply(const Schema *schema, Store *store, GError **error)
{
    int64_t version = 0;
    if (!store_read_integer(store, "PRAGMA user_version", &version, error))
        return false;
    if (version >= schema->version)
        return true;
    if (!drop_views(store, error))
        return false;
    for (; version < schema->version; version++)
        if (!store_execute(store, schema->migrations[version], error))
            return false;
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             STORE_APPLICATION_ID, schema->version);
    return store_execute(store, schema->views, error) && store_execute(store, stamp, error);
}

bool schema_migrate(const Schema *schema, Store *store, GError **error)
{
    /* The pragma takes the write lock, and counts only if it makes the file's first page. */
    if (store_execute(store, "BEGIN; PRAGMA auto_vacuum = INCREMENTAL", error) &&
        apply(schema, store, error) && store_execute(store, "COMMIT", error))
        return true;
    store_execute(store, "ROLLBACK", NULL);
    return false;
}
