#include "store/event_log.h"

#include "store/decimal.h"
#include "store/pairing.h"

#include <math.h>

#define EVENT_BLOCK_BYTES (64 << 10)

/* What the sites of one name share. They pair by frame only if both kinds can. */
typedef struct {
    bool has_frame_start;
    bool has_frame_end;
} SpanName;

typedef struct {
    ProbeRole role;
    bool bounds_frame;
    SpanName *name;
    uint32_t value_count;
    ProbeOperand values[MAX_PROBE_VALUES];
    uint64_t hits; /* as the kernel last gave them */
    uint64_t seen;
    uint64_t stored;
    int64_t cost_each_ns;
    bool changed; /* since the last commit */
} LoggedProbe;

struct EventLog {
    Catalog *catalog;
    GArray *probes;    /* of LoggedProbe, from number 1 */
    GHashTable *names; /* of SpanName */
    Pairing *pairing;
    GString *entries; /* of the open block, each followed by a comma */
    int64_t time_ns;
};

EventLog *event_log_new(Catalog *catalog)
{
    EventLog *log = g_new(EventLog, 1);
    *log = (EventLog){
        .catalog = catalog,
        .probes = array_with_blank(sizeof(LoggedProbe)),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .pairing = pairing_new(),
        .entries = g_string_new(NULL),
    };
    return log;
}

void event_log_free(EventLog *log)
{
    g_array_unref(log->probes);
    g_hash_table_unref(log->names);
    pairing_free(log->pairing);
    g_string_free(log->entries, true);
    g_free(log);
}

static LoggedProbe *probe_of(const EventLog *log, uint32_t number)
{
    g_assert(number > 0 && number < log->probes->len);
    return &g_array_index(log->probes, LoggedProbe, number);
}

static SpanName *learn_name(EventLog *log, const ProbeSite *site)
{
    SpanName *name = g_hash_table_lookup(log->names, site->name);
    if (!name) {
        name = g_new0(SpanName, 1);
        g_hash_table_insert(log->names, g_strdup(site->name), name);
    }
    name->has_frame_start |= site->bounds_frame && site->role == PROBE_SPAN_START;
    name->has_frame_end |= site->bounds_frame && site->role == PROBE_SPAN_END;
    return name;
}

uint32_t event_log_add_probe(EventLog *log, const ProbeSite *site, const char *module)
{
    uint32_t number = log->probes->len;
    LoggedProbe probe = {
        .role = site->role,
        .bounds_frame = site->bounds_frame,
        .name = learn_name(log, site),
        .value_count = MIN(site->value_count, MAX_PROBE_VALUES),
    };
    memcpy(probe.values, site->values, sizeof probe.values);
    g_array_append_val(log->probes, probe);
    row_log_add(log->catalog->log, "insert_probe",
                VALUES(sql_number(number), sql_number(site->role), sql_text(site->name),
                       sql_text(module), sql_number((int64_t)site->offset),
                       sql_text(site->function), sql_text(site->file), sql_known(site->line),
                       sql_text(site->caveat)));
    for (uint32_t i = 0; i < probe.value_count; i++) {
        g_autofree char *by_position = g_strdup_printf("arg%u", i + 1);
        row_log_add(log->catalog->log, "name_probe_value",
                    VALUES(sql_number(number), sql_text(site->value_names[i] ?: by_position)));
    }
    return number;
}

void event_log_set_hits(EventLog *log, uint32_t probe, uint64_t hits, int64_t cost_each_ns)
{
    LoggedProbe *logged = probe_of(log, probe);
    logged->changed |= hits != logged->hits || cost_each_ns != logged->cost_each_ns;
    logged->hits = hits;
    logged->cost_each_ns = cost_each_ns;
}

/* Each of these leaves a comma at the end of the text. */

static void append_signed(GString *text, int64_t number)
{
    if (number < 0)
        g_string_append_c(text, '-');
    decimal_append(text, number < 0 ? -(uint64_t)number : (uint64_t)number, ',');
}

/* With enough digits to tell it from its neighbours, and no more where a few will do. */
static void append_real(GString *text, uint64_t bits, bool is_float)
{
    union {
        uint64_t bits;
        double as_double;
        float as_float;
    } value = {bits};
    double real = is_float ? value.as_float : value.as_double;
    if (!isfinite(real)) {
        g_string_append(text, isnan(real) ? "\"nan\"," : real > 0 ? "\"inf\"," : "\"-inf\",");
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, is_float ? "%.6g" : "%.15g", real);
    double read = g_ascii_strtod(digits, NULL);
    if ((is_float ? (float)read : read) != real)
        g_ascii_formatd(digits, sizeof digits, is_float ? "%.9g" : "%.17g", real);
    g_string_append(text, digits);
    g_string_append(text, strpbrk(digits, ".e") ? "," : ".0,");
}

static void close_list(GString *text)
{
    text->len -= text->str[text->len - 1] == ',';
    g_string_append(text, "],");
}

static void append_values(GString *text, const LoggedProbe *probe, const ProbeEvent *event)
{
    g_string_append_c(text, '[');
    for (uint32_t i = 0; i < probe->value_count; i++) {
        const ProbeOperand *operand = &probe->values[i];
        if (!(event->known_values >> i & 1))
            g_string_append(text, "null,");
        else if (operand->is_real)
            append_real(text, event->values[i], operand->size_bytes == sizeof(float));
        else if (operand->is_signed)
            append_signed(text, (int64_t)event->values[i]);
        else
            decimal_append(text, event->values[i], ',');
    }
    close_list(text);
}

/* `start` is NULL unless the event ends a span. */
static void append_entry(EventLog *log, const ProbeEvent *event, const ProbeEvent *start)
{
    GString *text = log->entries;
    const LoggedProbe *probe = probe_of(log, event->probe);
    const Sample who = {.process = event->process, .tid = event->tid, .comm = event->comm};
    if (text->len == 0)
        log->time_ns = event->time_ns;
    g_string_append_c(text, '[');
    append_signed(text, event->time_ns - log->time_ns);
    decimal_append(text, catalog_sample_thread(log->catalog, &who), ',');
    decimal_append(text, event->probe, ',');
    decimal_append(text, event->cpu, ',');
    if (probe->value_count || start)
        append_values(text, probe, event);
    if (start) {
        decimal_append(text, event->time_ns - start->time_ns, ',');
        decimal_append(text, start->probe, ',');
        if (probe_of(log, start->probe)->value_count)
            append_values(text, probe_of(log, start->probe), start);
    }
    close_list(text);
}

static char *open_block_text(const EventLog *log)
{
    return g_strdup_printf("[%.*s]", (int)log->entries->len - 1, log->entries->str);
}

void event_log_add(EventLog *log, const ProbeEvent *event, bool has_room)
{
    LoggedProbe *probe = probe_of(log, event->probe);
    probe->seen++;
    probe->changed = true;
    if (event->follows_gap || !has_room)
        pairing_note_gap(log->pairing, event, probe->name);
    if (!has_room || probe->role == PROBE_COUNT)
        return;

    const SpanName *name = probe->name;
    bool by_frame = probe->bounds_frame && name->has_frame_start && name->has_frame_end;
    if (probe->role == PROBE_SPAN_START)
        pairing_start(log->pairing, event, name, by_frame);
    ProbeEvent start;
    bool paired =
        probe->role == PROBE_SPAN_END && pairing_end(log->pairing, event, name, by_frame, &start);
    append_entry(log, event, paired ? &start : NULL);
    probe->stored++;
    if (log->entries->len >= EVENT_BLOCK_BYTES) {
        g_autofree char *text = open_block_text(log);
        row_log_add(log->catalog->log, "insert_events",
                    VALUES(sql_number(log->time_ns), sql_text(text)));
        g_string_truncate(log->entries, 0);
    }
}

void event_log_write(const EventLog *log, Session *session)
{
    if (log->entries->len) {
        g_autofree char *text = open_block_text(log);
        session_run(session, "insert_events", VALUES(sql_number(log->time_ns), sql_text(text)));
    }
    for (uint32_t number = 1; number < log->probes->len; number++) {
        const LoggedProbe *probe = probe_of(log, number);
        if (probe->changed)
            session_run(session, "count_probe",
                        VALUES(sql_number(number), sql_number(MAX(probe->hits, probe->seen)),
                               sql_number(probe->stored), sql_number(probe->cost_each_ns)));
    }
}

void event_log_committed(EventLog *log)
{
    g_string_truncate(log->entries, 0);
    for (uint32_t number = 1; number < log->probes->len; number++)
        probe_of(log, number)->changed = false;
}
