#include "daemon/timed_read.h"

#include "common/fd.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>

enum {
    MOST_THREADS = 16,
};

/* Shared by the caller and its thread. */
typedef struct {
    char *path;
    off_t offset;
    size_t size_bytes;
    ssize_t result;
    GAsyncQueue *done;
    char bytes[];
} Read;

static int under_way;

static void read_clear(void *pointer)
{
    Read *job = pointer;
    g_free(job->path);
    g_async_queue_unref(job->done);
}

static void run_read(void *pointer, void *context G_GNUC_UNUSED)
{
    Read *job = pointer;
    auto_fd fd = open(job->path, O_RDONLY | O_CLOEXEC);
    job->result = pread(fd, job->bytes, job->size_bytes, job->offset);
    g_atomic_int_add(&under_way, -1);
    g_async_queue_push(job->done, job);
    g_atomic_rc_box_release_full(job, read_clear);
}

ssize_t timed_read(const char *path, void *buffer, size_t size_bytes, off_t offset,
                   int64_t limit_ns)
{
    static GThreadPool *pool;
    if (g_atomic_int_get(&under_way) >= MOST_THREADS)
        return -1;
    pool = pool ?: g_thread_pool_new(run_read, NULL, MOST_THREADS, false, NULL);
    Read *job = g_atomic_rc_box_alloc(sizeof *job + size_bytes);
    *job = (Read){g_strdup(path), offset, size_bytes, -1, g_async_queue_new()};
    g_atomic_int_inc(&under_way);
    g_thread_pool_push(pool, g_atomic_rc_box_acquire(job), NULL);
    bool is_done = g_async_queue_timeout_pop(job->done, limit_ns / 1000) != NULL;
    ssize_t result = is_done ? job->result : -1;
    if (result > 0)
        memcpy(buffer, job->bytes, result);
    g_atomic_rc_box_release_full(job, read_clear);
    return result;
}
