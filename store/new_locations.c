#include "store/new_locations.h"

typedef struct {
    Value key[4];
    LocationFacts facts;
} Row;

struct NewLocations {
    int64_t first_id;
    GArray *rows;
    GStringChunk *texts;
    size_t size_bytes;
};

#define FACT_VALUES(facts)                                                                         \
    sql_number((facts)->part), sql_number((facts)->follows_body),                                  \
        sql_known((int64_t)(facts)->function_start), sql_known((facts)->function),                 \
        sql_known((facts)->file), sql_known((facts)->line), sql_number((facts)->own),              \
        sql_text((facts)->inlined), sql_number((facts)->unoptimized)

NewLocations *new_locations_new(void)
{
    NewLocations *locations = g_new0(NewLocations, 1);
    locations->rows = g_array_new(false, false, sizeof(Row));
    locations->texts = g_string_chunk_new(16384);
    return locations;
}

void new_locations_free(NewLocations *locations)
{
    g_array_unref(locations->rows);
    g_string_chunk_free(locations->texts);
    g_free(locations);
}

void new_locations_add(NewLocations *locations, int64_t id, Values key)
{
    Row row = {0};
    memcpy(row.key, key.items, sizeof row.key);
    locations->first_id = id - locations->rows->len;
    g_array_append_val(locations->rows, row);
    locations->size_bytes += sizeof row;
}

void new_locations_describe(NewLocations *locations, int64_t id, const LocationFacts *facts,
                            RowLog *log)
{
    uint64_t index = id - locations->first_id;
    if (index >= locations->rows->len) {
        row_log_add(log, "update_location", VALUES(sql_number(id), FACT_VALUES(facts)));
        return;
    }
    LocationFacts *kept = &g_array_index(locations->rows, Row, index).facts;
    *kept = *facts;
    if (facts->inlined) {
        kept->inlined = g_string_chunk_insert(locations->texts, facts->inlined);
        locations->size_bytes += strlen(facts->inlined);
    }
}

void new_locations_write(const NewLocations *locations, Session *session)
{
    for (guint i = 0; i < locations->rows->len; i++) {
        const Row *row = &g_array_index(locations->rows, Row, i);
        session_run(session, "insert_location",
                    VALUES(sql_number(locations->first_id + i), FACT_VALUES(&row->facts),
                           row->key[0], row->key[1], row->key[2], row->key[3]));
    }
}

void new_locations_clear(NewLocations *locations)
{
    g_free(g_array_steal(locations->rows, NULL));
    g_string_chunk_clear(locations->texts);
    locations->size_bytes = 0;
}

size_t new_locations_size_bytes(const NewLocations *locations)
{
    return locations->size_bytes;
}
