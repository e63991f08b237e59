/* Opens files that profiled processes lead to, without trusting their paths.
 *
 * Nothing is opened for reading before it is known to be a regular file, so a device or a pipe
 * under a binary's name does no harm.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* One executable mapping of a file, as the kernel reported it. */
typedef struct {
    pid_t pid;
    pid_t tid; /* a thread of the process; the leader may have exited */
    uint64_t start;
    uint64_t end;
    dev_t device;
    uint64_t inode;
    uint64_t generation; /* 0 if unknown */
    const char *path;    /* as that process sees it */
    int64_t mapped_ns;   /* from the Unix epoch */
} MappedFile;

/* The very file that is mapped, or -1. While the process lives, that works for a deleted file too.
 */
int mapped_file_open(const MappedFile *file, int root_fd, struct stat *status);

/* A process's root folder, as an O_PATH descriptor. If the thread `*tid` has ended, that is changed
 * to one that has not. */
int process_root_open(pid_t pid, pid_t *tid);

/* Closes `path_fd`, and opens its file for reading if that is a regular one. */
int regular_file_reopen(int path_fd, struct stat *status);

/* A regular file, with `path` and its links kept inside `root_fd`. AT_FDCWD is the daemon's root.
 */
int regular_file_open(int root_fd, const char *path, struct stat *status);

/* The same for a file that the worker asks for. It must be ELF, and readable by the owner of the
 * binary that led to it. Under a process's root it must also be that owner's, or root's. */
int debug_file_open(int root_fd, const char *path, const struct stat *binary);

/* Whether `path`, under the daemon's own root and through no link, is that very file, and the modes
 * on the way let every user read it. */
bool file_is_public(const char *path, const struct stat *file);

/* Whether a file was written to between two looks at it. */
bool file_was_written(const struct stat *before, const struct stat *after);

/* Whether it was written to after a moment, which counts from the Unix epoch. */
bool file_written_since(const struct stat *status, int64_t time_ns);
