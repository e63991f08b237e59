#include "cli/daemon_link.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/programs.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* How long a daemon that is stopped or stuck may hold up a verb that could do without it. */
static const struct timeval patience = {.tv_sec = 10};

const char *daemon_socket_path(const char *socket_option)
{
    const char *from_environment = g_getenv("PROFD_SOCKET");
    if (socket_option)
        return socket_option;
    return from_environment && *from_environment ? from_environment : DEFAULT_SOCKET_PATH;
}

int daemon_connect(const char *socket_option, GError **error)
{
    const char *path = daemon_socket_path(socket_option);
    struct sockaddr_un address;
    if (!control_address(path, &address, error))
        return -1;
    auto_fd fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_fd(&fd);

    if (errno == EACCES)
        fail(error, "only root and the group " PROFD_GROUP " may use profd; use sudo, or join the "
                    "group (sudo adduser $USER " PROFD_GROUP ") and log in again");
    else if (errno != ENOENT && errno != ECONNREFUSED)
        fail_errno(error, "cannot reach profd at %s", path);
    return -1;
}

int daemon_start_private(const char *store_path, bool allow_unsafe_kernel, pid_t *pid,
                         GError **error)
{
    char *argv[] = {"profd",
                    "--private",
                    "--config",
                    "/dev/null",
                    "--db",
                    (char *)store_path,
                    allow_unsafe_kernel ? "--allow-unsafe-kernel" : NULL,
                    NULL};
    return program_start("sbin", argv, pid, error);
}

Message *daemon_receive(int connection, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Message) message = message_receive(connection, &cause);
    if (message && message->kind != CONTROL_FAILED)
        return g_steal_pointer(&message);

    g_autoptr(GVariant) text = message ? message_decode(message->body, "ay") : NULL;
    if (text)
        fail(error, "%s", g_variant_get_bytestring(text));
    else if (cause)
        fail(error, "profd does not answer (%s); see systemctl status profd", cause->message);
    else
        fail(error, "profd ended unexpectedly; what it had written is kept, see profctl list");
    return NULL;
}

Message *daemon_ask(int connection, const Request *request, const int *fds, size_t fd_count,
                    GError **error)
{
    /* A daemon that has hung up may have said why. */
    g_autoptr(GError) cause = NULL;
    if (!request_send(connection, request, fds, fd_count, &cause))
        shutdown(connection, SHUT_RDWR);
    return daemon_receive(connection, error);
}

bool daemon_read_status(const char *socket_option, DaemonStatus *status, GError **error)
{
    auto_fd connection = daemon_connect(socket_option, error);
    if (connection < 0)
        return false;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    g_autoptr(Message) answer =
        daemon_ask(connection, &(Request){.kind = CONTROL_STATUS}, NULL, 0, error);
    return answer && daemon_status_decode(answer->body, status, error);
}

bool daemon_has_store(const char *socket_option, const char *store_path)
{
    g_auto(DaemonStatus) status = {0};
    struct stat ours, theirs;
    return daemon_read_status(socket_option, &status, NULL) && stat(store_path, &ours) == 0 &&
           stat(status.store_path, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

bool daemon_order(const char *socket_option, const Request *request, GError **error)
{
    auto_fd connection = daemon_connect(socket_option, error);
    if (connection < 0)
        return !*error && fail(error, "profd has stopped; try again");
    g_autoptr(Message) answer = daemon_ask(connection, request, NULL, 0, error);
    return answer != NULL;
}
