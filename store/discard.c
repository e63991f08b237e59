#include "store/discard.h"

#include "store/claim.h"
#include "store/stack_tree.h"

#define SLICE_ROWS 10000
#define SLICE_BLOCKS 64

bool discard_recording(Session *session)
{
    session_run(session, "note_discarded", NO_VALUES);
    return session_run(session, "delete_recording", NO_VALUES) != 0;
}

/* False if there is nothing left of them. */
static bool discard_samples(Session *session)
{
    if (session_run(session, "discard_blocks", VALUES(sql_number(SLICE_BLOCKS))) == SLICE_BLOCKS ||
        session_run(session, "discard_events", VALUES(sql_number(SLICE_BLOCKS))) == SLICE_BLOCKS)
        return true;
    int64_t tree_id = session_value(session, "next_tree", VALUES(sql_number(0)));
    if (tree_id != 0)
        stack_tree_delete_slice(session, tree_id);
    return tree_id != 0;
}

bool discard_slice(Session *session)
{
    static const char *const statements[] = {
        "discard_processes", "discard_threads",       "discard_locations", "discard_files",
        "discard_functions", "discard_code",          "discard_modules",   "discard_futexes",
        "discard_probes",    "discard_probe_callers",
    };
    int64_t own_id = session->recording_id;
    session->recording_id = session_value(session, "first_discarded", NO_VALUES);
    bool found = session->recording_id != 0;
    int64_t left = found && !discard_samples(session) ? SLICE_ROWS : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(statements) && left > 0; i++)
        left -= session_run(session, statements[i], VALUES(sql_number(left)));
    if (left > 0)
        session_run(session, "forget_discarded", NO_VALUES);
    session->recording_id = own_id;
    return found;
}

bool shrink_slice(Session *session)
{
    int64_t free_pages = session_value(session, "free_pages", NO_VALUES);
    if (free_pages == 0)
        return false;
    session_run(session, "shrink_file", NO_VALUES);
    return session_value(session, "free_pages", NO_VALUES) < free_pages;
}

bool reclaim_all(Store *store, GError **error)
{
    for (bool more = true; more;) {
        Session session = session_begin(store, 0, STORE_PATIENCE_MS);
        more = discard_slice(&session) || shrink_slice(&session);
        if (!session_end(&session, error))
            return false;
    }
    store_finish_wal(store);
    return true;
}

bool store_hide_recording(Store *store, int64_t recording_id, GError **error)
{
    Session session = session_begin(store, recording_id, STORE_PATIENCE_MS);
    session_require_ended(&session);
    discard_recording(&session);
    return session_end(&session, error);
}

bool store_delete_recording(Store *store, int64_t recording_id, GError **error)
{
    return store_hide_recording(store, recording_id, error) && reclaim_all(store, error);
}
