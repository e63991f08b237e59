/* The system daemon's standing work: the always-on profile, and keeping the store in its limits. */
#pragma once

#include "common/control.h"
#include "daemon/daemon.h"

typedef struct History History;

/* Claims the daemon's store, and starts sampling unless the frequency is 0. */
History *history_new(Daemon *daemon, GError **error);
/* Once the daemon has stopped. */
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Follows a change of the daemon's configuration. */
void history_reconfigure(History *history);

/* Starts giving space back. It is done when history_is_tidy(). */
void history_vacuum(History *history);
bool history_is_tidy(const History *history);

/* Fails while the store is past its size limit with nothing left that may be removed. */
bool history_check_room(const History *history, GError **error);

/* Fails once the store's file has been removed or replaced, which also stops the daemon. */
bool history_check_store(const History *history, GError **error);

/* Sets the figures that are the always-on profile's, and adds strings to `problems`. */
void history_report(const History *history, DaemonFigures *figures, GPtrArray *problems);
