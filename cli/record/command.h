/* The command of `record -- COMMAND`. It is forked and held, and runs only once sampling has begun.
 */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

typedef struct Command Command;

/* What profctl was started with and then changes, and a command gets as it was. */
typedef struct {
    sigset_t mask;
    sighandler_t on_child;
    sighandler_t on_pipe;
} CallersSignals;

/* Whether there is such a program. */
bool command_check(const char *name, GError **error);

/* `user` may be NULL. The command gets `signals`, and all else as profctl got it. */
Command *command_new(char **argv, const char *user, const CallersSignals *signals, GError **error);
/* One that was never released ends without running. */
void command_free(Command *command);

pid_t command_pid(const Command *command);
int command_pidfd(const Command *command);

/* Lets it exec. Fails if that does. */
bool command_release(Command *command, GError **error);

/* Waits for its end, and gives its exit status as a shell would, as often as it is asked. */
int command_wait(Command *command);
