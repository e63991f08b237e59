#include "cli/record/session.h"

#include "cli/daemon_link.h"
#include "cli/format.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"

#include <poll.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    LOOK_AGAIN_MS = 200,
    SILENCE_WORTH_TELLING_MS = 10000,
    SILENCE_AFTER_SIGNAL_MS = 2000,
};

typedef enum {
    HEARD_STARTED,
    HEARD_PROGRESS,
    HEARD_DONE,
    HEARD_FAILURE,
} Heard;

RecordSession record_session_prepare(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        /* nohup ignores SIGHUP, and means it. A script's `&` ignores SIGINT, and then sends it. */
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (endings[i] != SIGHUP || action.sa_handler != SIG_IGN)
            sigaddset(&set, endings[i]);
    }
    RecordSession session = {.connection = -1, .signals = signalfd(-1, &set, SFD_CLOEXEC)};
    sigprocmask(SIG_BLOCK, &set, &session.callers_signals.mask);
    session.callers_signals.on_child = signal(SIGCHLD, SIG_DFL);
    session.callers_signals.on_pipe = signal(SIGPIPE, SIG_IGN);
    return session;
}

/* A private daemon's store is one whole file, free of locks, only once the daemon has exited. */
static void hang_up(RecordSession *session)
{
    fd_clear(&session->connection);
    if (session->private_pid > 0)
        TEMP_FAILURE_RETRY(waitpid(session->private_pid, NULL, 0));
    session->private_pid = 0;
}

void record_session_clear(RecordSession *session)
{
    hang_up(session);
    fd_clear(&session->signals);
    g_clear_pointer(&session->store_path, g_free);
}

static void erase_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void show_progress(const RecordSession *session, const Message *message)
{
    g_autoptr(GVariant) samples = message_decode(message->body, "t");
    if (!samples || !isatty(STDERR_FILENO))
        return;
    g_autofree char *count = format_count(g_variant_get_uint64(samples));
    erase_progress();
    fprintf(stderr, "Recording %" G_GINT64_FORMAT ": %s samples. Ctrl-C stops.",
            session->recording_id, count);
}

static Heard take_start(RecordSession *session, const Message *message, GError **error)
{
    g_autoptr(GVariant) body = message_decode(message->body, "(xay)");
    if (!body) {
        fail(error, "profd's answer is malformed; restart profd after an upgrade");
        return HEARD_FAILURE;
    }
    if (!session->store_path)
        g_variant_get(body, "(x^ay)", &session->recording_id, &session->store_path);
    return HEARD_STARTED;
}

static void show_warning(const Message *message)
{
    g_autoptr(GVariant) warning = message_decode(message->body, "ay");
    if (warning && *g_variant_get_bytestring(warning))
        log_message("%s", g_variant_get_bytestring(warning));
}

static Heard listen_to_daemon(RecordSession *session, bool shows_progress, GError **error)
{
    g_autoptr(Message) message = daemon_receive(session->connection, error);
    if (message && message->kind == CONTROL_STARTED)
        return take_start(session, message, error);
    if (message && message->kind == CONTROL_PROGRESS) {
        if (shows_progress)
            show_progress(session, message);
        return HEARD_PROGRESS;
    }
    if (shows_progress)
        erase_progress();
    if (message && message->kind == CONTROL_WARNING) {
        show_warning(message);
        return HEARD_PROGRESS;
    }
    hang_up(session);
    if (!message)
        return HEARD_FAILURE;
    show_warning(message);
    return HEARD_DONE;
}

static bool has_signal(const RecordSession *session)
{
    return poll(&(struct pollfd){.fd = session->signals, .events = POLLIN}, 1, 0) > 0;
}

/* A terminal signals its whole foreground group, so the command has that one already. */
static void take_signal(const RecordSession *session, const Command *command)
{
    struct signalfd_siginfo signal;
    if (read(session->signals, &signal, sizeof signal) == sizeof signal && command &&
        signal.ssi_code != SI_KERNEL)
        pidfd_send_signal(command_pidfd(command), signal.ssi_signo, NULL, 0);
}

/* A signal stays pending, for whoever would have had it. One alone gives up nothing: timeout(1) and
 * impatient fingers send two. */
static bool await_word(RecordSession *session, GError **error)
{
    struct pollfd watched[] = {
        {.fd = session->connection, .events = POLLIN},
        {.fd = session->signals, .events = POLLIN},
    };
    if (poll(watched, G_N_ELEMENTS(watched), SILENCE_WORTH_TELLING_MS) == 0) {
        log_message("profd has been silent for %d s; Ctrl-C stops waiting for it",
                    SILENCE_WORTH_TELLING_MS / 1000);
        poll(watched, G_N_ELEMENTS(watched), -1);
    }
    if (poll(watched, 1, SILENCE_AFTER_SIGNAL_MS) != 0)
        return true;
    session->private_pid = 0;
    hang_up(session);
    return fail(error, "profd does not answer; what it had written is kept, see profctl list");
}

static Heard await_answer(RecordSession *session, GError **error)
{
    Heard heard = HEARD_PROGRESS;
    while (heard == HEARD_PROGRESS)
        heard =
            await_word(session, error) ? listen_to_daemon(session, false, error) : HEARD_FAILURE;
    return heard;
}

bool record_session_start(RecordSession *session, const Request *request, const Quarry *quarry,
                          GError **error)
{
    /* A daemon that has hung up may have said why. */
    if (!request_send(session->connection, request, (int *)quarry->fds->data, quarry->fds->len,
                      NULL))
        shutdown(session->connection, SHUT_RDWR);
    return await_answer(session, error) == HEARD_STARTED;
}

bool record_session_finish(RecordSession *session, ControlMessage how, GError **error)
{
    if (session->connection < 0)
        return true;
    request_send(session->connection, &(Request){.kind = how}, NULL, 0, NULL);
    return await_answer(session, error) != HEARD_FAILURE;
}

bool record_session_watch(RecordSession *session, Quarry *quarry, int64_t end_ns, GError **error)
{
    /* A command has the terminal, and a line that is redrawn would overwrite its output. */
    bool shows_progress = !quarry->command;
    bool has_ended = quarry_has_ended(quarry);
    for (int64_t left_ns; !has_ended && !has_signal(session) &&
                          (left_ns = end_ns - clock_now_ns(CLOCK_MONOTONIC)) > 0;
         has_ended = quarry_has_ended(quarry)) {
        struct pollfd watched[] = {
            {.fd = session->connection, .events = POLLIN},
            {.fd = session->signals, .events = POLLIN},
            {.fd = quarry_watch_fd(quarry), .events = POLLIN},
        };
        poll(watched, G_N_ELEMENTS(watched), MIN(left_ns / NS_PER_MS + 1, LOOK_AGAIN_MS));
        if (watched[0].revents &&
            listen_to_daemon(session, shows_progress, error) != HEARD_PROGRESS)
            return false;
    }
    if (shows_progress)
        erase_progress();
    if (!has_signal(session))
        return has_ended;
    take_signal(session, quarry->command);
    if (!shows_progress && isatty(STDERR_FILENO))
        fputc('\n', stderr); /* after the terminal's ^C */
    return false;
}

int record_session_await_command(const RecordSession *session, Command *command)
{
    struct pollfd watched[] = {
        {.fd = command_pidfd(command), .events = POLLIN},
        {.fd = session->signals, .events = POLLIN},
    };
    while (poll(watched, G_N_ELEMENTS(watched), -1) > 0 && !watched[0].revents)
        take_signal(session, command);
    return command_wait(command);
}
