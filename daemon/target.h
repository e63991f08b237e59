/* What a recording samples. */
#pragma once

#include "common/control.h"

#include <sys/types.h>

typedef struct {
    TargetKind kind;
    GArray *pids;  /* of pid_t, for TARGET_PROCESSES */
    int cgroup_fd; /* for TARGET_CGROUP */
} Target;

extern const Target target_everything;

/* From a client's descriptors: pidfds, or one cgroup folder. Anyone but root may name only
 * processes, or a cgroup, that are theirs. */
Target *target_new(TargetKind kind, const int *fds, size_t fd_count, uid_t client, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Whether it is that user's, and they may inspect it. */
bool process_is_owned_by(pid_t pid, uid_t uid);

/* The threads that a process has now, as an array of pid_t. */
GArray *process_threads(pid_t pid);
