#include "store/read/window.h"

#include "store/location_names.h"

/* Passing so many rows costs about as much as seeking one. */
#define BRIDGED_ROWS 16

static void add_ids(IdSet *set, const GArray *ids)
{
    for (guint i = 1; i < ids->len; i++)
        id_set_add(set, g_array_index(ids, int64_t, i));
}

static void find_used_rows(Window *window, Session *session)
{
    IdSet *used[TABLE_COUNT];
    for (Table table = 0; table < TABLE_COUNT; table++)
        used[table] = id_set_new();
    add_ids(used[TABLE_THREAD], window->stored->thread_ids);
    add_ids(used[TABLE_LOCATION], window->stored->location_ids);
    g_autoptr(GArray) ranges = id_set_ranges(used[TABLE_LOCATION], BRIDGED_ROWS);
    for (guint i = 0; i < ranges->len; i++)
        location_names_mark(session, g_array_index(ranges, IdRange, i), used);
    for (Table table = 0; table < TABLE_COUNT; table++) {
        window->ids[table] = id_set_ranges(used[table], 0);
        id_set_free(used[table]);
    }
}

static Window *whole_window(ProfileQuery query)
{
    const IdRange all = {1, (INT64_C(1) << STORE_ID_BITS) - 1};
    Window *window = g_new0(Window, 1);
    window->query = query;
    for (Table table = 0; table < TABLE_COUNT; table++)
        window->ids[table] = g_array_append_val(g_array_new(false, false, sizeof all), all);
    return window;
}

Window *window_find(Store *store, const Recording *recording, ProfileQuery query, GError **error)
{
    if (!recording->continuous)
        query.range = ALL_TIME;
    if (query.range.start_ns <= recording->start_ns && query.range.end_ns >= recording->end_ns)
        return whole_window(query);

    Session session = session_read(store, recording->id);
    Window *window = g_new(Window, 1);
    window->query = query;
    window->stored = stored_totals_read(&session, recording, query);
    find_used_rows(window, &session);
    if (!session_end(&session, error))
        g_clear_pointer(&window, window_free);
    return window;
}

void window_free(Window *window)
{
    for (Table table = 0; table < TABLE_COUNT; table++)
        g_array_unref(window->ids[table]);
    g_clear_pointer(&window->stored, stored_totals_free);
    g_free(window);
}
