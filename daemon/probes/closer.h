/* A thread beside the event loop. Closing a uprobe waits for several RCU grace periods. */
#pragma once

#include <glib.h>

/* Calls `close` there, after all that was handed over before. */
void closer_add(GDestroyNotify close, void *thing);

/* How many things wait for their turn. */
unsigned closer_backlog(void);

/* Waits until all is closed. */
void closer_finish(void);
