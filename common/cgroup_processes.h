#pragma once

#include <glib.h>

/* The processes now in a cgroup and below it, as an array of pid_t. `fd` is its folder. */
GArray *cgroup_processes(int fd);
