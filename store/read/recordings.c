#include "store/read/recordings.h"

#include "common/embed.h"
#include "store/read/column.h"

EMBED_TEXT(read_recordings_sql, "store/read/recordings.sql");

static Recording *recording_new(Store *store, sqlite3_stmt *row)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        .id = sqlite3_column_int64(row, 0),
        .uuid = column_text(row, 1),
        .name = column_text(row, 2),
        .continuous = g_strcmp0((const char *)sqlite3_column_text(row, 3), "continuous") == 0,
        .host = column_text(row, 4),
        .command = column_text(row, 5),
        .event = column_text(row, 6),
        .owner_uid = sqlite3_column_int64(row, 7),
        .start_ns = sqlite3_column_int64(row, 8),
        .end_ns = sqlite3_column_int64(row, 9),
        .frequency_hz = sqlite3_column_int64(row, 11),
        .period_ns = sqlite3_column_int64(row, 12),
        .samples = sqlite3_column_int64(row, 13),
        .lost = sqlite3_column_int64(row, 14),
        .truncated = sqlite3_column_int64(row, 15),
        .kernel_only = sqlite3_column_int64(row, 16),
        .cpu_ns = sqlite3_column_int64(row, 17),
        .kernel_cpu_ns = sqlite3_column_int64(row, 18),
        .runs = sqlite3_column_int64(row, 19),
        .partial_run = sqlite3_column_int(row, 20),
        .off_cpu = sqlite3_column_int(row, 21),
        .blocked_ns = sqlite3_column_int64(row, 22),
        .runnable_ns = sqlite3_column_int64(row, 23),
        .lost_wait_ns = sqlite3_column_int64(row, 24),
    };
    if (sqlite3_column_int(row, 10))
        recording->status = RECORDING_FINISHED;
    else if (store_recording_is_live(store, recording->id))
        recording->status = RECORDING_UNFINISHED;
    else
        recording->status = RECORDING_INTERRUPTED;
    return recording;
}

static void recording_free(void *pointer)
{
    Recording *recording = pointer;
    g_free(recording->uuid);
    g_free(recording->name);
    g_free(recording->host);
    g_free(recording->command);
    g_free(recording->event);
    g_free(recording);
}

bool store_begin_snapshot(Store *store, GError **error)
{
    return store_execute(store, "BEGIN", error);
}

GPtrArray *store_read_recordings(Store *store, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = store_prepare(store, read_recordings_sql, error);
    if (!rows)
        return NULL;
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(recording_free);
    int result;
    while ((result = store_step(store, rows, error)) > 0)
        g_ptr_array_add(recordings, recording_new(store, rows));
    return result == 0 ? g_steal_pointer(&recordings) : NULL;
}

const char *recording_status_name(RecordingStatus status)
{
    static const char *const names[] = {
        [RECORDING_FINISHED] = "finished",
        [RECORDING_UNFINISHED] = "unfinished",
        [RECORDING_INTERRUPTED] = "interrupted",
    };
    return names[status];
}
