/* The machine's CPUs, which come and go. */
#pragma once

#include <glib.h>

/* The numbers in a list such as "0,2-3", as an array of int. */
GArray *cpus_parse(const char *list);

/* `which` is "online" or "present". */
GArray *cpus_read(const char *which);

typedef struct CpuWatch CpuWatch;

CpuWatch *cpu_watch_new(void);
void cpu_watch_free(CpuWatch *watch);

/* The CPUs that have come online since the last call, also those that were away only briefly. The
 * kernel ends a CPU's events for good when it goes offline. */
GArray *cpu_watch_take_arrivals(CpuWatch *watch);
