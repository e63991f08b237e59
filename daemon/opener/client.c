#include "daemon/opener/client.h"

#include "common/control.h"
#include "common/fd.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>

static const struct timeval patience = {.tv_sec = 30};

/* Each new one starts a unit, so it is kept. */
static int connection = -1;

static bool reconnect(void)
{
    /* The unit names the socket. A daemon in another PID namespace would mean other pids. */
    const char *path = g_getenv("PROFD_EVENTS_SOCKET");
    struct sockaddr_un address;
    fd_clear(&connection);
    if (!path || !control_address(path, &address, NULL))
        return false;
    connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return connect(connection, (const struct sockaddr *)&address, sizeof address) == 0;
}

static Message *exchange(const OpenerRequest *request, int cgroup_fd)
{
    GVariant *body = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, request, sizeof *request, 1);
    bool sent = message_send(connection, 0, body, &cgroup_fd, cgroup_fd >= 0, NULL);
    return sent ? message_receive(connection, NULL) : NULL;
}

int opener_ask(const OpenerRequest *request, int cgroup_fd)
{
    g_autoptr(Message) answer = connection >= 0 ? exchange(request, cgroup_fd) : NULL;
    if (!answer && reconnect())
        answer = exchange(request, cgroup_fd);
    if (!answer) {
        fd_clear(&connection);
        errno = EACCES;
        return -1;
    }
    if (answer->kind != 0 || answer->fd_count != 1) {
        errno = answer->kind ? (int)answer->kind : EMFILE;
        return -1;
    }
    answer->fd_count = 0;
    return answer->fds[0];
}
