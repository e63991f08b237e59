#pragma once

#include "daemon/history.h"

/* What `profctl status` learns from the daemon. `status` is all zero before. */
void status_gather(const Daemon *daemon, const History *history, DaemonStatus *status);
