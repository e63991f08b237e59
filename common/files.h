/* Small files, mostly the kernel's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The contents of the file at a formatted path, or NULL. */
char *file_read(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* What follows `key` at the start of a line of `text`, or NULL. `text` may be NULL. */
const char *text_field(const char *text, const char *key);

/* The number there, or `otherwise`. An empty key reads a file that is one number. */
int64_t text_field_number(const char *text, const char *key, int64_t otherwise);

/* A path that opens, and through readlink names, what a descriptor refers to. */
char *fd_link(int fd);

/* Where the cgroup v2 tree is mounted, or NULL. */
const char *cgroup_mount(void);

/* The CPU time of all that has run in a cgroup, given by its folder; 0 once it is removed. */
int64_t cgroup_cpu_ns(int fd);
