/* Times as journalctl takes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* "2025-03-01 03:00:00", with the date, the seconds or the time left out, and perhaps a weekday
 * before and a zone after; "now", "today", "yesterday", "tomorrow"; "-5min", "+1h 30min",
 * "2 days ago"; "@1700000000". Instants count from the Unix epoch. */
bool instant_parse(const char *text, int64_t now_ns, int64_t *instant_ns, GError **error);
