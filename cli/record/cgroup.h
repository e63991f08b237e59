/* The cgroups that `record` samples. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* A cgroup below the caller's, for one command, so that the caller's limits still hold. Per-CPU
 * timers bound to it keep their phase from process to process, and so see the shortest ones. */
typedef struct CommandGroup CommandGroup;

/* Moves `pid` into a new group. NULL where that cannot be done. */
CommandGroup *command_group_new(pid_t pid);
/* Moves what still runs there back to the caller's group. */
void command_group_free(CommandGroup *group);

int command_group_fd(const CommandGroup *group);

/* A folder of the cgroup tree, or a path as /proc/PID/cgroup shows it. */
int cgroup_open(const char *path, GError **error);

/* The cgroup of a running unit. NAME stands for NAME.service too. */
int cgroup_open_unit(const char *name, GError **error);

/* Whether any process runs in it or below it. */
bool cgroup_is_populated(int fd);
