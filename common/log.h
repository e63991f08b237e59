#pragma once

#include <glib.h>

/* Prints "program: message" on standard error, as one printable line. Only programs log; the
 * libraries under them return errors. */
void log_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, but at most three times in ten minutes for one `format`. The next line that is printed
 * says how many were not. */
void log_limited(const char *format, ...) G_GNUC_PRINTF(1, 2);
