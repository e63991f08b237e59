/* The frames and the part of addresses in one binary, which is read in this process. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prints an answer for each of `words`, or else for each word of standard input. `directories` may
 * be NULL. */
bool symbolize_addresses(const char *binary, char **words, char **directories, bool json,
                         GError **error);
