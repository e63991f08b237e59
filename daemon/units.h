/* Names the systemd unit or the container that a cgroup belongs to. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The outermost unit on the path that is not a slice or a user's manager, as in the journal, so a
 * container's own units count as the container. One that no unit holds is "container-" and the
 * start of its id. NULL if there is neither. */
char *unit_of_cgroup_path(const char *path);

typedef struct Units Units;

Units *units_new(void);
void units_free(Units *units);

/* NULL if it has none or is gone. Valid until the next call. */
const char *units_find(Units *units, uint64_t cgroup_id);
