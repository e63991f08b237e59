#include "store/read/probes.h"

#include "store/session.h"

static guint hash_function(const void *pointer)
{
    const Probe *probe = pointer;
    return g_str_hash(probe->function ?: "");
}

static gboolean same_function(const void *one, const void *other)
{
    const Probe *a = one, *b = other;
    return g_strcmp0(a->function, b->function) == 0 && g_strcmp0(a->module, b->module) == 0;
}

static gboolean same_instruction(const void *one, const void *other)
{
    return ((const Probe *)one)->offset == ((const Probe *)other)->offset &&
           same_function(one, other);
}

static Probes *probes_new(void)
{
    Probes *probes = g_new(Probes, 1);
    *probes = (Probes){
        .probes = array_with_blank(sizeof(Probe)),
        .events = g_array_new(false, false, sizeof(Event)),
        .spans = g_array_new(false, false, sizeof(Span)),
        .phases = g_array_new(false, false, sizeof(Span)),
        .values = g_array_new(false, false, sizeof(EventValue)),
        .callers = g_array_new(false, false, sizeof(CountedCalls)),
        .calls = g_hash_table_new(hash_function, same_function),
        .strings = g_string_chunk_new(4096),
    };
    return probes;
}

void probes_free(Probes *probes)
{
    GArray *arrays[] = {probes->probes, probes->events, probes->spans,
                        probes->phases, probes->values, probes->callers};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(probes->calls);
    g_string_chunk_free(probes->strings);
    g_free(probes);
}

static const char *text_at(Probes *probes, sqlite3_stmt *row, int column)
{
    if (!column_text(row, column))
        return NULL;
    g_autofree char *text = g_utf8_make_valid(column_text(row, column), -1);
    return g_string_chunk_insert_const(probes->strings, text);
}

static void add_probe(Probes *probes, sqlite3_stmt *row)
{
    Probe probe = {
        .role = CLAMP(sqlite3_column_int(row, 0), PROBE_COUNT, PROBE_PHASE),
        .name = text_at(probes, row, 1),
        .module = text_at(probes, row, 2),
        .offset = sqlite3_column_int64(row, 3),
        .function = text_at(probes, row, 4),
        .file = text_at(probes, row, 5),
        .line = sqlite3_column_int64(row, 6),
        .caveat = text_at(probes, row, 10 + MAX_PROBE_VALUES),
        .hits = sqlite3_column_int64(row, 7),
        .stored = sqlite3_column_int64(row, 8),
    };
    probe.cost_ns = probe.hits * sqlite3_column_int64(row, 9);
    for (int i = 0; i < MAX_PROBE_VALUES && column_text(row, 10 + i); i++)
        probe.value_names[probe.value_count++] = text_at(probes, row, 10 + i);
    g_array_append_val(probes->probes, probe);
}

/* An instruction that two patterns picked counts once. */
static void sum_calls(Probes *probes)
{
    g_autoptr(GHashTable) summed = g_hash_table_new(hash_function, same_instruction);
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        Probe *probe = &g_array_index(probes->probes, Probe, i);
        if (probe->role != PROBE_COUNT || !probe->function || !g_hash_table_add(summed, probe))
            continue;
        probe->adds_calls = true;
        size_t calls = GPOINTER_TO_SIZE(g_hash_table_lookup(probes->calls, probe));
        g_hash_table_insert(probes->calls, probe, GSIZE_TO_POINTER(calls + probe->hits));
    }
}

Probes *probes_read(Store *store, const Recording *recording, GError **error)
{
    g_autoptr(Probes) probes = probes_new();
    Session session = session_read(store, recording->id);
    sqlite3_stmt *rows = session_query(&session, "list_probes", NO_VALUES);
    while (session_next(&session, rows))
        add_probe(probes, rows);
    if (!session_end(&session, error))
        return NULL;
    sum_calls(probes);
    return g_steal_pointer(&probes);
}

/* 0 if the location does not show it. */
static uint32_t calling_frame(const Profile *profile, uint32_t index, const Probe *probe)
{
    const ProfileLocation *location = profile_location(profile, index);
    if (location->role == ROLE_CALLER)
        return location->innermost;
    for (uint32_t frame = location->innermost; frame < location->outermost; frame++)
        if (g_strcmp0(profile_frame(profile, frame)->function, probe->function) == 0)
            return frame + 1;
    return 0;
}

bool probes_read_callers(Probes *probes, Store *store, const Recording *recording,
                         const Profile *profile, GError **error)
{
    Session session = session_read(store, recording->id);
    sqlite3_stmt *rows = session_query(&session, "list_probe_callers", NO_VALUES);
    while (session_next(&session, rows)) {
        uint32_t number = sqlite3_column_int64(rows, 0);
        const Probe *probe = probes_probe(probes, number < probes->probes->len ? number : 0);
        uint32_t location =
            profile_location_index(profile, recording->id, sqlite3_column_int64(rows, 1));
        CountedCalls counted = {number, calling_frame(profile, location, probe),
                                sqlite3_column_int64(rows, 2)};
        if (probe->adds_calls && counted.frame)
            g_array_append_val(probes->callers, counted);
    }
    return session_end(&session, error);
}

int64_t probes_calls(const Probes *probes, const char *module, const char *function)
{
    const Probe wanted = {.module = module, .function = function};
    void *calls = NULL;
    return g_hash_table_lookup_extended(probes->calls, &wanted, NULL, &calls)
               ? (int64_t)GPOINTER_TO_SIZE(calls)
               : NOT_COUNTED;
}
