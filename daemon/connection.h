/* One client's request, from its arrival to its last answer. See common/control.h.
 *
 * Nothing waits for a client. One that sends no request in time is dropped, one that does not read
 * misses its progress reports, and one that hangs up ends its recording, which is kept.
 */
#pragma once

#include "daemon/history.h"

typedef struct Connection Connection;

typedef struct {
    Daemon *daemon;
    History *history; /* NULL in a private daemon, which only records */
    /* The connection is over, and is to be freed. */
    void (*on_close)(Connection *connection, void *context);
    void *context;
} Service;

/* Takes over `socket`. `service` outlives the connection. */
Connection *connection_new(const Service *service, int socket, uid_t client);
/* It must have no recording under way. */
void connection_free(Connection *connection);

uid_t connection_client(const Connection *connection);
