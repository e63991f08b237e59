/* Descriptors that close when their variable goes out of scope. g_steal_fd() takes one out. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
static inline void fd_clear(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

#define auto_fd __attribute__((cleanup(fd_clear))) int
