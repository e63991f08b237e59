#include "store/location_names.h"

#include "store/decimal.h"

static void mark_row(sqlite3_value **row, void *context)
{
    IdSet **used = context;
    if (!id_set_contains(used[TABLE_LOCATION], sqlite3_value_int64(row[0])))
        return;
    id_set_add(used[TABLE_MODULE], sqlite3_value_int64(row[1]));
    id_set_add(used[TABLE_FUNCTION], sqlite3_value_int64(row[2]));
    id_set_add(used[TABLE_FILE], sqlite3_value_int64(row[3]));
    const char *inlined = (const char *)sqlite3_value_text(row[4]);
    for (InlinedFrame frame; inlined_frame_next(&inlined, &frame);) {
        id_set_add(used[TABLE_FUNCTION], (int64_t)frame.function);
        id_set_add(used[TABLE_FILE], (int64_t)frame.file);
    }
}

void location_names_mark(Session *session, IdRange ids, IdSet **used)
{
    session_scan(session, "scan_location_names",
                 VALUES(sql_number(ids.first), sql_number(ids.last)), mark_row, used);
}
