/* An event's name and values. `first` is an Event's or a Span's index of those. */
#pragma once

#include "cli/table.h"
#include "store/read/probes.h"

/* "miss", "request start" or "request end (unpaired)", printable. A new string. */
char *event_label(const Probe *probe, bool is_paired);

/* The characters that its values take, without their names. */
size_t event_values_length(const Probes *probes, uint32_t probe, uint32_t first);

/* "bytes=512 ratio=0.25 flags=?", printable. A new string. */
char *event_values_text(const Probes *probes, uint32_t probe, uint32_t first);

/* An object. What is unknown is null, and what JSON's numbers cannot hold is a string. */
json_t *event_values_json(const Probes *probes, uint32_t probe, uint32_t first);
