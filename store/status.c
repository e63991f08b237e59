#include "store/session.h"
#include "store/upkeep.h"

bool store_read_status(Store *store, StoreStatus *status, GError **error)
{
    enum {
        SIZE,
        FREE,
        RECORDINGS,
        OLDEST,
        NEWEST,
        COLUMN_COUNT
    };
    int64_t columns[COLUMN_COUNT] = {0};
    Session session = session_read(store, 0);
    session_row(&session, "status", NO_VALUES, columns, COLUMN_COUNT);
    *status = (StoreStatus){
        .size_bytes = columns[SIZE],
        .free_bytes = columns[FREE],
        .wal_size_bytes = store_wal_size_bytes(store),
        .wal_pinned = store_wal_is_pinned(store),
        .recordings = columns[RECORDINGS],
        .oldest_ns = columns[OLDEST],
        .newest_ns = columns[NEWEST],
    };
    return session_end(&session, error);
}
