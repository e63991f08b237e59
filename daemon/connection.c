#include "daemon/connection.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/kernel_check.h"
#include "common/log.h"
#include "daemon/status.h"
#include "store/read/recordings.h"

#include <fcntl.h>
#include <poll.h>

enum {
    /* Each sample costs its CPU some microseconds, whoever runs there next. */
    MEMBER_MAX_HZ = 20000,
};
static const int64_t request_patience_ns = 5 * NS_PER_SECOND;
static const int64_t tick_ns = 200 * NS_PER_MS;

typedef enum {
    AWAITING_REQUEST,
    RECORDING,
    AWAITING_VACUUM,
} Phase;

struct Connection {
    const Service *service;
    int socket;
    uid_t client;
    Phase phase;
    sd_event_source *readable;
    sd_event_source *tick;

    Target *target;
    Target *next_target; /* of a run that is about to begin */
    ProbeOrder *probes;
    Recorder *recorder;
    GError *cut_short; /* why the daemon ended the recording by itself */
};

static void reply(const Connection *connection, ControlMessage kind, GVariant *body)
{
    message_send(connection->socket, kind, body, NULL, 0, NULL);
}

/* Frees the connection. */
static void conclude(Connection *connection, ControlMessage kind, GVariant *body)
{
    reply(connection, kind, body);
    connection->service->on_close(connection, connection->service->context);
}

static void conclude_with_text(Connection *connection, ControlMessage kind, const char *text)
{
    conclude(connection, kind, g_variant_new_bytestring(message_optional(text)));
}

static void warn(const Connection *connection, const char *text)
{
    reply(connection, CONTROL_WARNING, g_variant_new_bytestring(text));
}

static const char *final_warning(const Connection *connection)
{
    if (connection->cut_short)
        return connection->cut_short->message;
    if (connection->service->daemon->is_stopping)
        return "profd was stopped, which ended the recording";
    if (recorder_missed_threads(connection->recorder))
        return "the target had more threads than --off-cpu can follow, so the waits of some are "
               "missing; record a part of it";
    return recorder_was_throttled(connection->recorder) ? THROTTLING_MESSAGE : NULL;
}

static void on_recording_end(const GError *error, void *context)
{
    Connection *connection = context;
    Daemon *daemon = connection->service->daemon;
    const char *warning = final_warning(connection);
    if (recorder_missed_hits(connection->recorder))
        warn(connection,
             "a thread or process of the target lost its probes for a moment, so counts may be low "
             "and events missing; Linux 6.12 and later do not do that");
    /* The client need not wait while the collector is taken down. */
    reply(connection, error ? CONTROL_FAILED : CONTROL_DONE,
          g_variant_new_bytestring(message_optional(error ? error->message : warning)));
    daemon_release(daemon, g_steal_pointer(&connection->recorder));
    connection->service->on_close(connection, connection->service->context);
}

static void report_start(const Connection *connection)
{
    reply(connection, CONTROL_STARTED,
          g_variant_new("(x^ay)", recorder_id(connection->recorder),
                        connection->service->daemon->config.db));
}

static void stop_recording(Connection *connection)
{
    loop_source_clear(&connection->readable);
    recorder_stop(connection->recorder);
}

static void on_run(const GError *error, void *context)
{
    Connection *connection = context;
    if (error) {
        g_clear_error(&connection->cut_short);
        connection->cut_short = g_error_copy(error);
        stop_recording(connection);
        return;
    }
    target_free(connection->target);
    connection->target = g_steal_pointer(&connection->next_target);
    report_start(connection);
}

/* Whatever else comes ends the recording, and is the last that is read. */
static bool ask_for_next_run(Connection *connection, const Message *message)
{
    g_auto(Request) request = {0};
    if (!message || connection->next_target || connection->cut_short ||
        !request_parse(message->kind, message->body, &request, NULL))
        return false;
    if (request.kind == CONTROL_NEXT_RUN)
        connection->next_target = target_new(request.target, message->fds, message->fd_count,
                                             connection->client, &connection->cut_short);
    if (connection->next_target)
        recorder_next_run(connection->recorder, connection->next_target, request.launcher_pid);
    else if (request.kind == CONTROL_NEXT_RUN || request.kind == CONTROL_LAST_RUN)
        recorder_complete_run(connection->recorder);
    return connection->next_target != NULL;
}

static Recorder *record(Connection *connection, RecordingPlan plan, GError **error)
{
    const RecorderHandlers handlers = {
        .on_end = on_recording_end, .on_run = on_run, .context = connection};
    plan.probes = connection->probes->sites->len > 0 ? connection->probes : NULL;
    return daemon_record(connection->service->daemon, &plan, &handlers, error);
}

/* Nobody asked for the probes of profd.h, so they must not be what stands in the way. */
static Recorder *record_what_can_be(Connection *connection, const RecordingPlan *plan,
                                    GError **error)
{
    g_autoptr(GError) obstacle = NULL;
    Recorder *recorder = record(connection, *plan, &obstacle);
    if (recorder)
        return recorder;
    if (!probe_order_drop_optional(connection->probes)) {
        g_propagate_error(error, g_steal_pointer(&obstacle));
        return NULL;
    }
    recorder = record(connection, *plan, error);
    g_prefix_error(&obstacle, "the probes of profd.h are left out: ");
    if (recorder)
        warn(connection, obstacle->message);
    return recorder;
}

static bool start_recording(Connection *connection, const Request *request, const Message *message,
                            GError **error)
{
    const Service *service = connection->service;
    uid_t client = connection->client;
    if (client != 0 && request->frequency_hz > MEMBER_MAX_HZ)
        return fail(error, "only root may sample above %d Hz; lower --freq", MEMBER_MAX_HZ);
    if (service->history && !history_check_room(service->history, error))
        return false;
    connection->target =
        target_new(request->target, message->fds, message->fd_count, client, error);
    if (!connection->target)
        return false;

    const RecordingPlan plan = {
        .timer = {connection->target, request->frequency_hz, client, request->event,
                  request->off_cpu},
        .name = request->name,
        .command = request->command,
        .owner_uid = client == 0 ? request->owner_uid : client,
        .launcher_pid = request->launcher_pid,
        .has_private_store = service->daemon->is_private,
    };
    connection->recorder = record_what_can_be(connection, &plan, error);
    if (!connection->recorder)
        return false;
    connection->phase = RECORDING;
    report_start(connection);
    return true;
}

static bool delete_recording(const Connection *connection, int64_t id, GError **error)
{
    Store *store = connection->service->daemon->store;
    g_autoptr(GPtrArray) recordings = store_read_recordings(store, error);
    for (size_t i = 0; recordings && i < recordings->len; i++) {
        const Recording *recording = recordings->pdata[i];
        if (recording->id != id)
            continue;
        if (connection->client != 0 && recording->owner_uid != connection->client)
            return fail(error, "recording %" G_GINT64_FORMAT " is not yours; use sudo", id);
        return store_hide_recording(store, id, error);
    }
    return recordings &&
           fail(error, "there is no recording %" G_GINT64_FORMAT "; see profctl list", id);
}

/* Concludes the connection, sets it waiting, or fails. */
static bool serve(Connection *connection, const Message *message, GError **error)
{
    const Service *service = connection->service;
    g_auto(Request) request = {0};
    if (!request_parse(message->kind, message->body, &request, error))
        return false;
    if (request.kind == CONTROL_BINARY)
        return probe_order_add_binary(connection->probes, message->fd_count ? message->fds[0] : -1,
                                      request.binary_path, error);
    if (request.kind == CONTROL_SITE)
        return probe_order_add_site(connection->probes, &request.site, error);
    if (request.kind == CONTROL_STOP || request.kind >= CONTROL_NEXT_RUN ||
        (request.kind != CONTROL_RECORD && !service->history))
        return fail(error, "the request is out of place");

    loop_timer_set(connection->tick, tick_ns);
    if (request.kind == CONTROL_RECORD)
        return start_recording(connection, &request, message, error);
    if (request.kind == CONTROL_STATUS) {
        g_auto(DaemonStatus) status = {0};
        status_gather(service->daemon, service->history, &status);
        conclude(connection, CONTROL_DONE, daemon_status_encode(&status));
        return true;
    }
    if (request.kind == CONTROL_DELETE &&
        !delete_recording(connection, request.recording_id, error))
        return false;
    history_vacuum(service->history);
    connection->phase = AWAITING_VACUUM;
    return true;
}

static int on_readable(sd_event_source *source G_GNUC_UNUSED, int fd, uint32_t events G_GNUC_UNUSED,
                       void *context)
{
    Connection *connection = context;
    g_autoptr(GError) error = NULL;
    g_autoptr(Message) message = message_receive(fd, &error);
    if (connection->phase == RECORDING) {
        if (!ask_for_next_run(connection, message))
            stop_recording(connection);
    } else if (!message || connection->phase != AWAITING_REQUEST ||
               !serve(connection, message, &error)) {
        if (error && connection->service->history)
            log_limited("refused a request from uid %u: %s", connection->client, error->message);
        conclude_with_text(connection, CONTROL_FAILED, error ? error->message : NULL);
    }
    return 0;
}

/* Unread reports must leave room in the socket for the last answer. */
static void report_progress(const Connection *connection)
{
    struct pollfd socket = {.fd = connection->socket, .events = POLLOUT};
    if (poll(&socket, 1, 0) == 1)
        reply(connection, CONTROL_PROGRESS,
              g_variant_new_uint64(recorder_samples(connection->recorder)));
}

static int on_tick(sd_event_source *timer, uint64_t now G_GNUC_UNUSED, void *context)
{
    Connection *connection = context;
    History *history = connection->service->history;
    loop_timer_set(timer, tick_ns);
    if (connection->phase == AWAITING_REQUEST) {
        conclude_with_text(connection, CONTROL_FAILED, "no request came within 5 s");
    } else if (connection->phase == RECORDING) {
        report_progress(connection);
        if (history && !connection->cut_short &&
            !history_check_room(history, &connection->cut_short))
            recorder_stop(connection->recorder);
    } else if (history_is_tidy(history)) {
        conclude_with_text(connection, CONTROL_DONE, NULL);
    }
    return 0;
}

Connection *connection_new(const Service *service, int socket, uid_t client)
{
    Connection *connection = g_new0(Connection, 1);
    connection->service = service;
    connection->socket = socket;
    connection->client = client;
    connection->probes = probe_order_new();
    fcntl(socket, F_SETFL, O_NONBLOCK);
    connection->readable = loop_watch(service->daemon->loop, socket, on_readable, connection);
    connection->tick = loop_timer(service->daemon->loop, on_tick, connection);
    loop_timer_set(connection->tick, request_patience_ns);
    return connection;
}

void connection_free(Connection *connection)
{
    g_assert(!connection->recorder);
    loop_source_clear(&connection->readable);
    loop_source_clear(&connection->tick);
    fd_clear(&connection->socket);
    g_clear_pointer(&connection->target, target_free);
    g_clear_pointer(&connection->next_target, target_free);
    probe_order_free(connection->probes);
    g_clear_error(&connection->cut_short);
    g_free(connection);
}

uid_t connection_client(const Connection *connection)
{
    return connection->client;
}
