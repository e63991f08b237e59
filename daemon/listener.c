#include "daemon/listener.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"
#include "daemon/connection.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    MAX_FOR_ROOT = 16,
    MAX_FOR_USER = 8,
    MAX_FOR_ALL_USERS = 48,
    ACCEPTS_PER_TENTH_SECOND = 20,
};

struct Listener {
    Service service;
    int lock_fd;
    int socket;
    char *bound_path;
    sd_event_source *source;
    GPtrArray *connections;
};

static bool has_room(const Listener *listener, uid_t client)
{
    size_t own = 0, users = 0;
    for (size_t i = 0; i < listener->connections->len; i++) {
        uid_t other = connection_client(listener->connections->pdata[i]);
        own += other == client;
        users += other != 0;
    }
    return client == 0 ? own < MAX_FOR_ROOT : own < MAX_FOR_USER && users < MAX_FOR_ALL_USERS;
}

static int on_connect(sd_event_source *source G_GNUC_UNUSED, int fd, uint32_t events G_GNUC_UNUSED,
                      void *context)
{
    Listener *listener = context;
    auto_fd socket = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct ucred peer;
    if (socket < 0 ||
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return 0;

    if (has_room(listener, peer.uid)) {
        g_ptr_array_add(listener->connections,
                        connection_new(&listener->service, g_steal_fd(&socket), peer.uid));
        return 0;
    }
    log_limited("refused uid %u, who has too many connections", peer.uid);
    message_send(
        socket, CONTROL_FAILED,
        g_variant_new_bytestring("too many of your requests are under way; wait for one to end"),
        NULL, 0, NULL);
    return 0;
}

static void on_close(Connection *connection, void *context)
{
    const Listener *listener = context;
    g_ptr_array_remove_fast(listener->connections, connection);
}

/* A socket's file outlives a daemon that is killed. The lock does not. */
static bool take_path(Listener *listener, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *lock = g_strconcat(path, ".lock", NULL);
    if (mkdir(folder, 0755) == 0)
        chmod(folder, 0755);
    listener->lock_fd = open(lock, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (listener->lock_fd < 0)
        return fail_errno(error, "cannot make the socket %s", path);
    if (flock(listener->lock_fd, LOCK_EX | LOCK_NB) < 0)
        return fail(error, "another profd listens on %s; stop it, or give another --socket", path);

    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return fail(error, "%s exists and is not a socket; give another --socket", path);
    unlink(path);
    return true;
}

static bool bind_path(Listener *listener, const char *path, GError **error)
{
    struct sockaddr_un address;
    if (!control_address(path, &address, error) || !take_path(listener, path, error))
        return false;
    listener->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    mode_t mask = umask(0117);
    int result = bind(listener->socket, (struct sockaddr *)&address, sizeof address);
    umask(mask);
    if (result < 0 || listen(listener->socket, MAX_FOR_ALL_USERS) < 0)
        return fail_errno(error, "cannot listen on %s", path);
    listener->bound_path = g_strdup(path);
    return true;
}

Listener *listener_new(Daemon *daemon, GError **error)
{
    g_autoptr(Listener) listener = g_new0(Listener, 1);
    listener->service = (Service){.daemon = daemon, .on_close = on_close, .context = listener};
    listener->lock_fd = listener->socket = -1;
    listener->connections = g_ptr_array_new_with_free_func((GDestroyNotify)connection_free);
    return bind_path(listener, daemon->config.socket, error) ? g_steal_pointer(&listener) : NULL;
}

void listener_free(Listener *listener)
{
    g_ptr_array_unref(listener->connections);
    loop_source_clear(&listener->source);
    if (listener->bound_path)
        unlink(listener->bound_path);
    g_free(listener->bound_path);
    fd_clear(&listener->socket);
    fd_clear(&listener->lock_fd);
    g_free(listener);
}

void listener_serve(Listener *listener, History *history)
{
    listener->service.history = history;
    listener->source =
        loop_watch(listener->service.daemon->loop, listener->socket, on_connect, listener);
    sd_event_source_set_ratelimit(listener->source, G_USEC_PER_SEC / 10, ACCEPTS_PER_TENTH_SECOND);
}
