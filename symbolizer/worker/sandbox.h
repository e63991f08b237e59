#pragma once

#include <glib.h>
#include <stdbool.h>

/* Gives up root and every capability, limits memory, and leaves only the system calls that work on
 * memory and on descriptors that the process is handed. Other calls fail with EACCES. */
bool sandbox_enter(GError **error);
