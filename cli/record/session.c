#include "cli/record/session.h"

#include "cli/daemon_link.h"
#include "cli/format.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"

#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
    LOOK_AGAIN_MS = 200,
};

typedef enum {
    HEARD_PROGRESS,
    HEARD_DONE,
    HEARD_FAILURE,
} Heard;

RecordSession record_session_prepare(sigset_t *previous_mask)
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
    sigprocmask(SIG_BLOCK, &set, previous_mask);
    return (RecordSession){.connection = -1, .signals = signalfd(-1, &set, SFD_CLOEXEC)};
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

bool record_session_start(RecordSession *session, const Request *request, const Quarry *quarry,
                          GError **error)
{
    g_autoptr(Message) answer =
        daemon_ask(session->connection, request, (int *)quarry->fds->data, quarry->fds->len, error);
    if (!answer)
        return false;
    g_autoptr(GVariant) body = message_decode(answer->body, "(xay)");
    if (answer->kind != CONTROL_STARTED || !body)
        return fail(error, "profd's answer is malformed; restart profd after an upgrade");
    g_variant_get(body, "(x^ay)", &session->recording_id, &session->store_path);
    return true;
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

static Heard listen_to_daemon(RecordSession *session, bool shows_progress, GError **error)
{
    g_autoptr(Message) message = daemon_receive(session->connection, error);
    if (message && message->kind == CONTROL_PROGRESS) {
        if (shows_progress)
            show_progress(session, message);
        return HEARD_PROGRESS;
    }
    if (shows_progress)
        erase_progress();
    hang_up(session);
    if (!message)
        return HEARD_FAILURE;
    g_autoptr(GVariant) warning = message_decode(message->body, "ay");
    if (warning && *g_variant_get_bytestring(warning))
        log_message("%s", g_variant_get_bytestring(warning));
    return HEARD_DONE;
}

/* A terminal signals its whole foreground group, so the command has that one already. */
static void take_signal(const RecordSession *session, const Command *command)
{
    struct signalfd_siginfo signal;
    if (read(session->signals, &signal, sizeof signal) == sizeof signal && command &&
        signal.ssi_code != SI_KERNEL)
        kill(command_pid(command), signal.ssi_signo);
}

bool record_session_finish(RecordSession *session, GError **error)
{
    request_send(session->connection, &(Request){.kind = CONTROL_STOP}, NULL, 0, NULL);
    Heard heard;
    while ((heard = listen_to_daemon(session, false, error)) == HEARD_PROGRESS)
        ;
    return heard == HEARD_DONE;
}

bool record_session_run(RecordSession *session, Quarry *quarry, int64_t duration_ns, GError **error)
{
    /* A command has the terminal, and a line that is redrawn would overwrite its output. */
    bool shows_progress = !quarry->command;
    if (!shows_progress && isatty(STDERR_FILENO))
        fprintf(stderr, "Recording %" G_GINT64_FORMAT "...\n", session->recording_id);

    int64_t end_ns = duration_ns ? clock_now_ns(CLOCK_MONOTONIC) + duration_ns : INT64_MAX;
    for (int64_t left_ns;
         (left_ns = end_ns - clock_now_ns(CLOCK_MONOTONIC)) > 0 && !quarry_has_ended(quarry);) {
        struct pollfd watched[] = {
            {.fd = session->connection, .events = POLLIN},
            {.fd = session->signals, .events = POLLIN},
            {.fd = quarry_watch_fd(quarry), .events = POLLIN},
        };
        poll(watched, G_N_ELEMENTS(watched), MIN(left_ns / NS_PER_MS + 1, LOOK_AGAIN_MS));
        Heard heard =
            watched[0].revents ? listen_to_daemon(session, shows_progress, error) : HEARD_PROGRESS;
        if (heard != HEARD_PROGRESS)
            return heard == HEARD_DONE;
        if (watched[1].revents) {
            take_signal(session, quarry->command);
            if (!shows_progress && isatty(STDERR_FILENO))
                fputc('\n', stderr); /* after the terminal's ^C */
            break;
        }
    }
    if (shows_progress)
        erase_progress();
    return record_session_finish(session, error);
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
