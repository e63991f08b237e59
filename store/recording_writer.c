#include "store/recording_writer.h"

#include "common/clock.h"
#include "store/catalog.h"
#include "store/event_log.h"
#include "store/tally.h"
#include "store/writer_internal.h"

/* How much may wait for a commit before samples are turned away. */
#define WAITING_BYTES_OF_RECORD ((size_t)128 << 20)
#define WAITING_BYTES_OF_CONTINUOUS ((size_t)48 << 20)
/* Events are turned away sooner, so that they do not crowd out the samples. */
#define WAITING_BYTES_FOR_EVENTS (WAITING_BYTES_OF_RECORD / 2)
/* Writing this much takes some tens of milliseconds. */
#define LADEN_BYTES ((size_t)2 << 20)
/* A flush may always hold this much, so a store that named recordings fill still gets stacks. */
#define LEAST_ROOM_BYTES (64 << 10)
/* How often an always-on profile with nothing to write moves its end. */
#define IDLE_COMMIT_NS (60 * NS_PER_SECOND)

struct RecordingWriter {
    Catalog *catalog;
    Tally *tally;
    EventLog *events;
    GArray *locations; /* of the sample at hand */
    NewLocationHandler handler;
    void *context;
    uint64_t dropped;
    uint64_t folded;
    int64_t lost_wait_ns; /* since the last commit */
    size_t room_bytes;
    int64_t committed_ns;
};

static void insert_recording(Session *session, const RecordingInfo *info, bool continuous)
{
    session_run(session, "insert_recording",
                VALUES(sql_text(continuous ? NULL : info->name),
                       sql_text(continuous ? "continuous" : "record"), sql_text(info->host),
                       sql_text(info->command), sql_number(info->owner_uid),
                       sql_number(info->start_ns), sql_text(info->event),
                       sql_number(info->frequency_hz), sql_number(info->period_ns),
                       sql_number(info->off_cpu)));
    session->recording_id = sqlite3_last_insert_rowid(session->store->database);
}

static RecordingWriter *start(Store *store, const RecordingInfo *info, bool continuous,
                              NewLocationHandler handler, void *context, GError **error)
{
    Session session = session_begin(store, 0, STORE_PATIENCE_MS);
    if (continuous)
        session.recording_id = session_value(&session, "find_continuous", NO_VALUES);
    if (session.recording_id != 0)
        session_run(&session, "resume_recording",
                    VALUES(sql_text(info->host), sql_number(info->frequency_hz)));
    else
        insert_recording(&session, info, continuous);
    /* A resumed profile keeps its first period, and each row holds its difference from that. */
    int64_t period_ns = session_value(&session, "recording_period", NO_VALUES);
    g_autoptr(Catalog) catalog = catalog_open(&session, continuous);
    if (!session_end(&session, error))
        return NULL;

    RecordingWriter *writer = g_new0(RecordingWriter, 1);
    writer->catalog = g_steal_pointer(&catalog);
    writer->tally = tally_new(continuous, period_ns);
    writer->events = event_log_new(writer->catalog);
    writer->locations = g_array_new(false, false, sizeof(int64_t));
    writer->handler = handler;
    writer->context = context;
    writer->room_bytes = SIZE_MAX;
    return writer;
}

RecordingWriter *recording_writer_new(Store *store, const RecordingInfo *info,
                                      NewLocationHandler handler, void *context, GError **error)
{
    return start(store, info, false, handler, context, error);
}

RecordingWriter *recording_writer_new_continuous(Store *store, const RecordingInfo *info,
                                                 NewLocationHandler handler, void *context,
                                                 GError **error)
{
    g_assert(!store->continuous_writer);
    if (!store_claim_for_daemon(store, error))
        return NULL;
    /* Retention may have kept the catalog, and the last writer's questions have gone with it. */
    Catalog *kept = store->continuous_catalog;
    if (kept && catalog_waiting_bytes(kept) == 0)
        catalog_forget(kept);
    store->continuous_writer = start(store, info, true, handler, context, error);
    return store->continuous_writer;
}

void recording_writer_free(RecordingWriter *writer)
{
    if (writer->catalog->continuous)
        writer->catalog->store->continuous_writer = NULL;
    tally_free(writer->tally);
    event_log_free(writer->events);
    g_array_unref(writer->locations);
    catalog_unref(writer->catalog);
    g_free(writer);
}

int64_t recording_writer_id(const RecordingWriter *writer)
{
    return writer->catalog->recording_id;
}

/* In memory, which is more than it takes in the store. */
static size_t waiting_bytes(const RecordingWriter *writer)
{
    return catalog_waiting_bytes(writer->catalog) + tally_size_bytes(writer->tally);
}

static void add_folded(RecordingWriter *writer, const Sample *sample)
{
    Catalog *catalog = writer->catalog;
    int64_t process_id = catalog_process_group(catalog, sample->process->unit, NULL, sql_known(0));
    int64_t thread_id = catalog_thread(catalog, process_id, 0, NULL);
    g_array_set_size(writer->locations, 1);
    g_array_index(writer->locations, int64_t, 0) = catalog_marker(catalog, MARKER_OTHER);
    tally_add(writer->tally, sample, writer->locations, thread_id);
    writer->folded++;
}

int64_t recording_writer_locate(RecordingWriter *writer, const StackEntry *entry)
{
    const Sample alone = {.entries = entry, .entry_count = 1};
    catalog_sample_locations(writer->catalog, &alone, writer->handler, writer->context,
                             writer->locations);
    return g_array_index(writer->locations, int64_t, 0);
}

static void add_futex(RecordingWriter *writer, const Sample *sample, int64_t thread_id)
{
    int64_t location_id = sample->futex_variable.module
                              ? recording_writer_locate(writer, &sample->futex_variable)
                              : 0;
    const FutexCall *call = sample->futex;
    row_log_add(
        writer->catalog->log, "insert_futex",
        VALUES(sql_number(sample->time_ns), sql_number(thread_id),
               sql_number((int64_t)call->address), sql_known(location_id),
               sql_number(call->operation), sql_number(call->expected), sql_number(call->owner_tid),
               sql_known(sample->state == STATE_WAKING ? sample->time_ns - call->since_ns : 0),
               sql_number(call->stands_for)));
}

void recording_writer_add_sample(RecordingWriter *writer, const Sample *sample)
{
    Catalog *catalog = writer->catalog;
    size_t limit = catalog->continuous ? WAITING_BYTES_OF_CONTINUOUS : WAITING_BYTES_OF_RECORD;
    if (waiting_bytes(writer) > limit && sample->state != STATE_CPU) {
        writer->lost_wait_ns += sample->weight_ns;
        return;
    }
    if (waiting_bytes(writer) > limit) {
        writer->dropped++;
        tally_add_lost(writer->tally, 1);
        return;
    }
    if (waiting_bytes(writer) > writer->room_bytes) {
        add_folded(writer, sample);
        return;
    }
    catalog_sample_locations(catalog, sample, writer->handler, writer->context, writer->locations);
    int64_t thread_id = catalog_sample_thread(catalog, sample);
    tally_add(writer->tally, sample, writer->locations, thread_id);
    if (sample->futex)
        add_futex(writer, sample, thread_id);
}

uint32_t recording_writer_add_probe(RecordingWriter *writer, const ProbeSite *site,
                                    const char *module)
{
    return event_log_add_probe(writer->events, site, module);
}

void recording_writer_add_event(RecordingWriter *writer, const ProbeEvent *event)
{
    event_log_add(writer->events, event, waiting_bytes(writer) < WAITING_BYTES_FOR_EVENTS);
}

void recording_writer_set_hits(RecordingWriter *writer, uint32_t probe, uint64_t hits,
                               int64_t cost_each_ns)
{
    event_log_set_hits(writer->events, probe, hits, cost_each_ns);
}

void recording_writer_set_caller(RecordingWriter *writer, const ProbeCaller *caller)
{
    row_log_add(writer->catalog->log, "set_probe_caller",
                VALUES(sql_number(caller->probe), sql_number(caller->number),
                       sql_number(caller->location_id), sql_number((int64_t)caller->hits)));
}

void recording_writer_add_lost_wait(RecordingWriter *writer, int64_t wait_ns)
{
    writer->lost_wait_ns += wait_ns;
}

void recording_writer_add_lost(RecordingWriter *writer, uint64_t count)
{
    tally_add_lost(writer->tally, count);
}

void recording_writer_begin_run(RecordingWriter *writer)
{
    Catalog *catalog = writer->catalog;
    catalog->run++;
    row_log_add(catalog->log, "set_runs", VALUES(sql_number(catalog->run), sql_number(true)));
}

void recording_writer_complete_run(RecordingWriter *writer)
{
    Catalog *catalog = writer->catalog;
    row_log_add(catalog->log, "set_runs", VALUES(sql_number(catalog->run + 1), sql_number(false)));
}

uint64_t recording_writer_dropped(const RecordingWriter *writer)
{
    return writer->dropped;
}

uint64_t recording_writer_folded(const RecordingWriter *writer)
{
    return writer->folded;
}

void recording_writer_set_room(RecordingWriter *writer, int64_t room_bytes, uint32_t tree_nodes)
{
    writer->room_bytes = MAX(room_bytes, LEAST_ROOM_BYTES);
    tally_limit_trees(writer->tally, tree_nodes);
}

bool recording_writer_leave_tree(RecordingWriter *writer, int64_t tree_id)
{
    return tally_leave_tree(writer->tally, tree_id);
}

bool recording_writer_is_laden(const RecordingWriter *writer)
{
    return waiting_bytes(writer) > MIN(LADEN_BYTES, writer->room_bytes / 2);
}

void recording_writer_update_process(RecordingWriter *writer, const ProcessInfo *process)
{
    catalog_update_process(writer->catalog, process);
}

void recording_writer_set_location(RecordingWriter *writer, int64_t location_id,
                                   const Location *location)
{
    catalog_set_location(writer->catalog, location_id, location);
}

void recording_writer_set_symbols(RecordingWriter *writer, const ModuleInfo *module,
                                  SymbolLevel level, const char *problem, const char *missing_file)
{
    int64_t module_id = catalog_known_module(writer->catalog, module);
    if (module_id != 0)
        catalog_set_symbols(writer->catalog, module_id, level, problem, missing_file);
}

void recording_writer_add_code(RecordingWriter *writer, const ModuleInfo *module, uint64_t address,
                               uint64_t size_bytes, GBytes *packed)
{
    int64_t module_id = catalog_known_module(writer->catalog, module);
    if (module_id != 0)
        row_log_add(writer->catalog->log, "insert_code",
                    VALUES(sql_number(module_id), sql_number((int64_t)address),
                           sql_number((int64_t)size_bytes), sql_blob(packed)));
}

bool recording_writer_commit(RecordingWriter *writer, Session *session, int64_t now_ns,
                             GError **error)
{
    catalog_write(writer->catalog, session);
    event_log_write(writer->events, session);
    tally_write(writer->tally, session, now_ns);
    if (writer->lost_wait_ns)
        session_run(session, "add_lost_wait", VALUES(sql_number(writer->lost_wait_ns)));
    if (!session_end(session, error))
        return false;
    writer->lost_wait_ns = 0;
    catalog_committed(writer->catalog);
    event_log_committed(writer->events);
    tally_committed(writer->tally);
    writer->committed_ns = now_ns;
    return true;
}

bool recording_writer_flush(RecordingWriter *writer, int64_t now_ns, GError **error)
{
    Catalog *catalog = writer->catalog;
    bool idle = tally_is_empty(writer->tally) && catalog_waiting_bytes(catalog) == 0;
    if (idle && catalog->continuous && ABS(now_ns - writer->committed_ns) < IDLE_COMMIT_NS)
        return true;
    Session session = session_begin(catalog->store, catalog->recording_id, STORE_BRIEF_WAIT_MS);
    if (session.busy) {
        session_end(&session, NULL);
        return true;
    }
    return recording_writer_commit(writer, &session, now_ns, error);
}

bool recording_writer_finish(RecordingWriter *writer, int64_t end_ns, int64_t kernel_cpu_ns,
                             GError **error)
{
    Catalog *catalog = writer->catalog;
    Session session = session_begin(catalog->store, catalog->recording_id, STORE_PATIENCE_MS);
    session_run(&session, "finish_recording", VALUES(sql_known(kernel_cpu_ns)));
    return recording_writer_commit(writer, &session, end_ns, error);
}
