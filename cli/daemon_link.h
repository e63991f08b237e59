/* profctl's side of the control socket. */
#pragma once

#include "common/control.h"

/* --socket, else $PROFD_SOCKET, else the system's. */
const char *daemon_socket_path(const char *socket_option);

/* A connection to the running daemon. If none runs, -1 with no error. */
int daemon_connect(const char *socket_option, GError **error);

/* Starts a daemon for one recording into this store, and gives the connection to it. */
int daemon_start_private(const char *store_path, bool allow_unsafe_kernel, pid_t *pid,
                         GError **error);

/* The daemon's next message. CONTROL_FAILED, and the end of the connection, become errors. */
Message *daemon_receive(int connection, GError **error);

/* Sends a request and gives the first answer. */
Message *daemon_ask(int connection, const Request *request, const int *fds, size_t fd_count,
                    GError **error);

/* If no daemon runs, false with no error. */
bool daemon_read_status(const char *socket_option, DaemonStatus *status, GError **error);

/* Whether a daemon runs that answers this user and writes this very file. */
bool daemon_has_store(const char *socket_option, const char *store_path);

/* Sends a request that has no answer but CONTROL_DONE, and waits for that. */
bool daemon_order(const char *socket_option, const Request *request, GError **error);
