#include "store/read/code.h"

#include "common/embed.h"
#include "store/read/column.h"

EMBED_TEXT(read_code_sql, "store/read/code.sql");

GBytes *store_read_code(Store *store, GPtrArray *recordings, const ProfileModule *module,
                        uint64_t address, GError **error)
{
    g_autoptr(sqlite3_stmt) row = store_prepare(store, read_code_sql, error);
    int result = row ? 0 : -1;
    for (unsigned i = 0; i < recordings->len && result == 0; i++) {
        sqlite3_reset(row);
        sqlite3_bind_int64(row, 1, ((const Recording *)recordings->pdata[i])->id);
        sqlite3_bind_text(row, 2, module->path, -1, SQLITE_STATIC);
        sqlite3_bind_text(row, 3, module->identity, -1, SQLITE_STATIC);
        sqlite3_bind_int64(row, 4, (int64_t)address);
        result = store_step(store, row, error);
    }
    if (result <= 0)
        return NULL;
    const void *packed = sqlite3_column_blob(row, 0);
    return g_bytes_new(packed, sqlite3_column_bytes(row, 0));
}
