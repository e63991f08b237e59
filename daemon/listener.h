/* The control socket. Its file's mode admits root and the daemon's group.
 *
 * A user has at most 8 connections and all users together 48, apart from root's 16. More are
 * refused at once. Past 200 new ones a second, the rest wait in the kernel's queue.
 */
#pragma once

#include "daemon/history.h"

typedef struct Listener Listener;

/* Takes the socket's path, or says that another daemon has it. */
Listener *listener_new(Daemon *daemon, GError **error);
/* Once the daemon has stopped. Removes the socket. */
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

void listener_serve(Listener *listener, History *history);
