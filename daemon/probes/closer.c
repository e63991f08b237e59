#include "daemon/probes/closer.h"

#include <stdbool.h>

typedef struct {
    GDestroyNotify close;
    void *thing;
} Job;

static GThreadPool *pool;

static void run_job(void *pointer, void *context G_GNUC_UNUSED)
{
    g_autofree Job *job = pointer;
    job->close(job->thing);
}

void closer_add(GDestroyNotify close, void *thing)
{
    if (!pool)
        pool = g_thread_pool_new(run_job, NULL, 1, true, NULL);
    g_thread_pool_push(pool, g_memdup2(&(Job){close, thing}, sizeof(Job)), NULL);
}

unsigned closer_backlog(void)
{
    return pool ? g_thread_pool_unprocessed(pool) : 0;
}

void closer_finish(void)
{
    if (pool)
        g_thread_pool_free(g_steal_pointer(&pool), false, true);
}
