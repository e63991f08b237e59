/* Starts profd's other programs. */
#pragma once

#include <glib.h>
#include <sys/types.h>

enum {
    PROGRAM_SOCKET_FD = 3,
};

/* Starts argv[0], which lies beside this program or in `installed_in` under the same prefix. It
 * gets a session of its own, out of reach of the terminal's signals, and the other end of the
 * blocking message socket that is returned, as PROGRAM_SOCKET_FD. Of the rest it keeps only
 * standard error. */
int program_start(const char *installed_in, char *const *argv, pid_t *pid, GError **error);

/* Sets this process's nice value, as far as it has the right. The kernel shares a CPU among
 * sessions first (autogroups), so a program that leads its own session sets that session's too. */
void program_set_nice(int value);
