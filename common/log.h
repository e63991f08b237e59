#pragma once

#include <glib.h>

/* Prints "program: message" on standard error, as one printable line. Only programs log; the
 * libraries under them return errors. */
void log_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
