#include "store/read/silences.h"

#include "store/block.h"

static int compare_times(const void *left, const void *right)
{
    const BlockHead *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

bool silences_read(Store *store, GPtrArray *recordings, TimeRange range, GArray *silences,
                   GError **error)
{
    g_autoptr(GArray) heads = g_array_new(false, false, sizeof(BlockHead));
    for (unsigned i = 0; i < recordings->len; i++) {
        Session session = session_read(store, ((const Recording *)recordings->pdata[i])->id);
        g_autoptr(GArray) more = session_rows(
            &session, "blocks_between",
            VALUES(sql_number(range.start_ns), sql_number(range.end_ns), sql_number(STATES_CPU)),
            sizeof(BlockHead));
        if (!session_end(&session, error))
            return false;
        g_array_append_vals(heads, more->data, more->len);
    }
    g_array_sort(heads, compare_times);

    int64_t heard_until_ns = range.start_ns;
    for (unsigned i = 0; i < heads->len; i++) {
        const BlockHead *head = &g_array_index(heads, BlockHead, i);
        if (head->time_ns > heard_until_ns)
            g_array_append_vals(silences, &(TimeRange){heard_until_ns, head->time_ns}, 1);
        heard_until_ns = MAX(heard_until_ns, head->time_ns + head->span_ns);
    }
    return true;
}
