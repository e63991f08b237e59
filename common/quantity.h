/* Durations, sizes and rates as people type them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* "1h 30min", with systemd's units, in seconds. A bare number is seconds. NAN if not understood. */
double duration_seconds(const char *text);

bool duration_parse(const char *text, int64_t *duration_ns, GError **error);

/* "500M", "1.5 GB", "2GiB": in powers of 1,024, as in systemd. A bare number is bytes. */
bool size_parse(const char *text, int64_t *size_bytes, GError **error);

/* A whole number of hertz, 0 included. */
bool frequency_parse(const char *text, uint32_t *frequency_hz, GError **error);
