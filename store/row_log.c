#include "store/row_log.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t value_count;
} Row;

struct RowLog {
    GArray *rows;
    GArray *values; /* those of all rows, end to end */
    GStringChunk *texts;
    GPtrArray *blobs;
    size_t size_bytes;
};

RowLog *row_log_new(void)
{
    RowLog *log = g_new0(RowLog, 1);
    log->rows = g_array_new(false, false, sizeof(Row));
    log->values = g_array_new(false, false, sizeof(Value));
    log->texts = g_string_chunk_new(16384);
    log->blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return log;
}

void row_log_free(RowLog *log)
{
    g_array_unref(log->rows);
    g_array_unref(log->values);
    g_string_chunk_free(log->texts);
    g_ptr_array_unref(log->blobs);
    g_free(log);
}

void row_log_add(RowLog *log, const char *name, Values values)
{
    Row row = {name, values.count};
    g_array_append_val(log->rows, row);
    log->size_bytes += sizeof row + values.count * sizeof(Value);
    for (size_t i = 0; i < values.count; i++) {
        Value value = values.items[i];
        if (value.kind == VALUE_TEXT) {
            log->size_bytes += strlen(value.text);
            value.text = g_string_chunk_insert(log->texts, value.text);
        } else if (value.kind == VALUE_BLOB) {
            log->size_bytes += g_bytes_get_size(value.blob);
            g_ptr_array_add(log->blobs, g_bytes_ref(value.blob));
        }
        g_array_append_val(log->values, value);
    }
}

void row_log_write(const RowLog *log, Session *session)
{
    const Value *values = (const Value *)log->values->data;
    for (guint i = 0; i < log->rows->len && !session->error; i++) {
        const Row *row = &g_array_index(log->rows, Row, i);
        session_run(session, row->name, (Values){values, row->value_count});
        values += row->value_count;
    }
}

/* Gives the memory back, which may be much after a time of failures. */
void row_log_clear(RowLog *log)
{
    g_free(g_array_steal(log->rows, NULL));
    g_free(g_array_steal(log->values, NULL));
    g_string_chunk_clear(log->texts);
    g_ptr_array_set_size(log->blobs, 0);
    log->size_bytes = 0;
}

size_t row_log_size_bytes(const RowLog *log)
{
    return log->size_bytes;
}
