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
    int64_t a = (*(ThreadRow *const *)left)->weight_ns, b = (*(ThreadRow *const *)right)->weight_ns;
    return (a < b) - (a > b);
}

GPtrArray *thread_breakdown(const Profile *profile, ThreadGrouping grouping)
{
    g_autofree ThreadRow *by_thread = g_new0(ThreadRow, profile->threads->len);
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        by_thread[total->thread].samples += total->samples;
        by_thread[total->thread].weight_ns += total->weight_ns;
    }

    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        if (!by_thread[i].samples)
            continue;
        g_autoptr(GBytes) key = group_key(profile_thread(profile, i), grouping);
        ThreadRow *row = g_hash_table_lookup(groups, key);
        if (!row) {
            row = g_new0(ThreadRow, 1);
            g_hash_table_insert(groups, g_bytes_ref(key), row);
            g_ptr_array_add(rows, row);
        }
        row->thread = profile_thread(profile, i);
        row->samples += by_thread[i].samples;
        row->weight_ns += by_thread[i].weight_ns;
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}
