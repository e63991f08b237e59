#include "analysis/thread_breakdown.h"

static GBytes *group_key(const ProfileThread *thread, ThreadGrouping grouping)
{
    const uint64_t keys[][3] = {
        [GROUP_PROCESS] = {thread->process_id, 0},
        [GROUP_THREAD] = {thread->process_id, thread->tid, (uintptr_t)thread->comm},
        [GROUP_UNIT] = {(uintptr_t)thread->unit, 0},
        [GROUP_HOST] = {(uintptr_t)thread->host, 0},
    };
    return g_bytes_new(keys[grouping], sizeof keys[grouping]);
}

static int compare_rows(const void *left, const void *right)
{
    const ThreadRow *a = *(ThreadRow *const *)left, *b = *(ThreadRow *const *)right;
    return (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns)
               ?: (thread_row_wait_ns(a) < thread_row_wait_ns(b)) -
                      (thread_row_wait_ns(a) > thread_row_wait_ns(b));
}

/* By thread. One without totals has no `thread`. */
static ThreadRow *sum_totals(const Profile *profile, unsigned states)
{
    ThreadRow *rows = g_new0(ThreadRow, profile->threads->len);
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        if (total->state == STATE_WAKING)
            continue;
        ThreadRow *row = &rows[total->thread];
        row->thread = profile_thread(profile, total->thread);
        row->state_ns[total->state] += total->weight_ns;
        if (states & 1U << total->state) {
            row->samples += total->samples;
            row->weight_ns += total->weight_ns;
        }
    }
    return rows;
}

static void merge(ThreadRow *group, const ThreadRow *row)
{
    group->thread = row->thread;
    group->samples += row->samples;
    group->weight_ns += row->weight_ns;
    for (size_t state = 0; state < G_N_ELEMENTS(row->state_ns); state++)
        group->state_ns[state] += row->state_ns[state];
}

GPtrArray *thread_breakdown(const Profile *profile, ThreadGrouping grouping)
{
    return thread_breakdown_of(profile, grouping, STATES_WALL);
}

GPtrArray *thread_breakdown_of(const Profile *profile, ThreadGrouping grouping, unsigned states)
{
    g_autofree ThreadRow *by_thread = sum_totals(profile, states);
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        if (!by_thread[i].thread)
            continue;
        g_autoptr(GBytes) key = group_key(profile_thread(profile, i), grouping);
        ThreadRow *row = g_hash_table_lookup(groups, key);
        if (!row) {
            row = g_new0(ThreadRow, 1);
            g_hash_table_insert(groups, g_bytes_ref(key), row);
            g_ptr_array_add(rows, row);
        }
        merge(row, &by_thread[i]);
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}
