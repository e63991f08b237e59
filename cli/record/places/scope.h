/* The binaries in which places are looked for, each open and each once. */
#pragma once

#include "cli/symbolize/reader.h"

#include <sys/stat.h>

typedef struct {
    HeldFile held;
    char *path;
    char *root; /* the folder that its process sees as /, or NULL for ours */
    dev_t device;
    ino_t inode;
    Links *links;
    bool is_in_target; /* false if it is here only because a place names it */
} ScopeBinary;

typedef struct {
    Reader *reader;
    GPtrArray *binaries; /* of ScopeBinary */
} Scope;

Scope *scope_new(GError **error);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Takes `fd`, which may be -1. Gives the binary, new or known, or NULL if the file is none. */
ScopeBinary *scope_add(Scope *scope, int fd, const char *path, const char *root);

/* The same for a path, whose links are resolved as the kernel does for a mapping's name. */
ScopeBinary *scope_add_path(Scope *scope, const char *path);

/* What the command's program needs at its start, found as the dynamic loader would. It looks
 * through scripts to their interpreters, and through launchers such as env and mpirun. */
void scope_add_command(Scope *scope, char *const *command);

/* What the processes, of pid_t, have mapped as code. Fails if none of them can be looked into. */
bool scope_add_processes(Scope *scope, const GArray *pids, GError **error);
