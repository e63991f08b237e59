/* What `record` is to sample, held by descriptors, and the way to tell that it has ended. */
#pragma once

#include "cli/record/cgroup.h"
#include "cli/record/command.h"
#include "common/control.h"

/* Exactly one of the first five is set. */
typedef struct {
    char *pids;
    char *unit;
    char *cgroup;
    gboolean all;
    char **command;
    char *user;
} QuarryOptions;

typedef struct {
    TargetKind kind;
    GArray *fds; /* of int, for the daemon */
    char *description;
    Command *command;    /* NULL unless profctl starts it */
    CommandGroup *group; /* may be NULL even then */
    bool was_populated;
    /* Of the last look at what the command left running; 0 before the first. */
    int64_t look_ns;
    int64_t look_cpu_ns;
    bool has_told_of_leftovers;
} Quarry;

Quarry *quarry_new(const QuarryOptions *options, const CallersSignals *signals, GError **error);
void quarry_free(Quarry *quarry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quarry, quarry_free)

/* A descriptor that becomes readable when it may have ended, or -1 if it has to be asked. */
int quarry_watch_fd(const Quarry *quarry);

/* A command has ended once it has exited, and what it left running is gone or idle. */
bool quarry_has_ended(Quarry *quarry);
