/* Unpacks the table event_block, whose entries schema/003_probes.sql describes. */
#include "store/read/probes.h"

#include "store/decimal.h"
#include "store/session.h"

typedef struct {
    Probes *probes;
    const Profile *profile;
    int64_t recording_id;
    const char *at;
} Unpacking;

/* Passes that character, and the comma after a list. */
static bool take(Unpacking *unpacking, char character)
{
    if (*unpacking->at != character)
        return false;
    unpacking->at += 1 + (character == ']' && unpacking->at[1] == ',');
    return true;
}

static bool take_integer(Unpacking *unpacking, int64_t *integer)
{
    bool is_negative = take(unpacking, '-');
    uint64_t magnitude = 0;
    if (!g_ascii_isdigit(*unpacking->at) || !decimal_next(&unpacking->at, &magnitude))
        return false;
    *integer = (int64_t)(is_negative ? -magnitude : magnitude);
    take(unpacking, ',');
    return true;
}

static bool take_probe(Unpacking *unpacking, uint32_t *probe)
{
    int64_t number = 0;
    if (!take_integer(unpacking, &number))
        return false;
    *probe = number;
    return number > 0 && number < unpacking->probes->probes->len;
}

static bool take_value(Unpacking *unpacking, EventValue *value)
{
    const char *word = unpacking->at;
    size_t length = strcspn(word, ",]");
    if (length > 0 && strspn(word, "-0123456789") == length) {
        bool is_valid = take_integer(unpacking, &value->integer);
        value->kind = *word != '-' && value->integer < 0 ? NUMBER_HUGE : NUMBER_INTEGER;
        return is_valid;
    }
    if (*word != 'n')
        *value = (EventValue){NUMBER_REAL, .real = g_ascii_strtod(word + (*word == '"'), NULL)};
    unpacking->at += length;
    take(unpacking, ',');
    return length > 0;
}

static bool take_values(Unpacking *unpacking, uint32_t probe, uint32_t *first)
{
    GArray *values = unpacking->probes->values;
    uint32_t count = probes_probe(unpacking->probes, probe)->value_count;
    *first = values->len;
    if (!take(unpacking, '['))
        return count == 0;
    for (uint32_t i = 0; i < count; i++) {
        EventValue value = {.kind = NUMBER_UNKNOWN};
        if (!take_value(unpacking, &value))
            return false;
        g_array_append_val(values, value);
    }
    return take(unpacking, ']');
}

static bool take_span(Unpacking *unpacking, const Event *end)
{
    Span span = {.end_ns = end->time_ns,
                 .thread = end->thread,
                 .end_probe = end->probe,
                 .end_values = end->values};
    int64_t length_ns = 0;
    if (!take_integer(unpacking, &length_ns) || length_ns < 0 ||
        !take_probe(unpacking, &span.probe) || !take_values(unpacking, span.probe, &span.values))
        return false;
    span.start_ns = span.end_ns - length_ns;
    g_array_append_val(unpacking->probes->spans, span);
    return take(unpacking, ']');
}

static bool take_entry(Unpacking *unpacking, int64_t block_ns)
{
    Event event;
    int64_t thread_id = 0, cpu = 0;
    if (!take(unpacking, '[') || !take_integer(unpacking, &event.time_ns) ||
        !take_integer(unpacking, &thread_id) || !take_probe(unpacking, &event.probe) ||
        !take_integer(unpacking, &cpu) || !take_values(unpacking, event.probe, &event.values))
        return false;
    event.time_ns += block_ns;
    event.thread = profile_thread_index(unpacking->profile, unpacking->recording_id, thread_id);
    event.cpu = cpu;
    event.is_paired = !take(unpacking, ']');
    g_array_append_val(unpacking->probes->events, event);
    return !event.is_paired || take_span(unpacking, &event);
}

static bool take_block(Unpacking *unpacking, int64_t block_ns)
{
    bool is_valid = take(unpacking, '[');
    while (is_valid && !take(unpacking, ']'))
        is_valid = take_entry(unpacking, block_ns);
    return is_valid;
}

static int compare_events(const void *one, const void *other)
{
    const Event *a = one, *b = other;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static int compare_spans(const void *one, const void *other)
{
    const Span *a = one, *b = other;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

static void mark_paired_starts(Probes *probes, const Profile *profile)
{
    Event *first = (Event *)probes->events->data, *end = first + probes->events->len;
    for (guint i = 0; i < probes->spans->len; i++) {
        const Span *span = &g_array_index(probes->spans, Span, i);
        uint32_t tid = profile_thread(profile, span->thread)->tid;
        while (first < end && first->time_ns < span->start_ns)
            first++;
        for (Event *event = first; event < end && event->time_ns == span->start_ns; event++)
            if (!event->is_paired && event->probe == span->probe &&
                profile_thread(profile, event->thread)->tid == tid) {
                event->is_paired = true;
                break;
            }
    }
}

static void find_phases(Probes *probes, const Recording *recording, const Profile *profile)
{
    g_autoptr(GHashTable) current = g_hash_table_new(NULL, NULL); /* 1 + the index, by process */
    for (guint i = 0; i < probes->events->len; i++) {
        const Event *event = &g_array_index(probes->events, Event, i);
        if (probes_probe(probes, event->probe)->role != PROBE_PHASE)
            continue;
        const ProfileThread *thread = profile_thread(profile, event->thread);
        void *process = GSIZE_TO_POINTER(thread->process_id);
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(current, process));
        if (before)
            g_array_index(probes->phases, Span, before - 1).end_ns = event->time_ns;
        int64_t end_ns = MIN(thread->process_end_ns ?: INT64_MAX, recording->end_ns);
        Span phase = {.start_ns = event->time_ns,
                      .end_ns = MAX(end_ns, event->time_ns),
                      .thread = event->thread,
                      .probe = event->probe,
                      .values = event->values};
        g_array_append_val(probes->phases, phase);
        g_hash_table_insert(current, process, GUINT_TO_POINTER(probes->phases->len));
    }
}

bool probes_read_events(Probes *probes, Store *store, const Recording *recording,
                        const Profile *profile, GError **error)
{
    Unpacking unpacking = {probes, profile, recording->id, NULL};
    bool is_valid = true;
    Session session = session_read(store, recording->id);
    sqlite3_stmt *rows = session_query(&session, "list_events", NO_VALUES);
    while (session_next(&session, rows)) {
        unpacking.at = column_text(rows, 1) ?: "";
        is_valid &= take_block(&unpacking, sqlite3_column_int64(rows, 0));
    }
    if (!session_end(&session, error))
        return false;

    int64_t claimed = 0;
    for (uint32_t i = 1; i < probes->probes->len; i++)
        claimed += probes_probe(probes, i)->stored;
    if (!is_valid || claimed != probes->events->len)
        return fail(error,
                    "recording %" G_GINT64_FORMAT " is damaged: some of its events are missing; "
                    "restore the store from a copy, or delete the recording",
                    recording->id);
    g_array_sort(probes->events, compare_events);
    g_array_sort(probes->spans, compare_spans);
    mark_paired_starts(probes, profile);
    find_phases(probes, recording, profile);
    return true;
}
