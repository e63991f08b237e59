/* How much waiting for one lock falls into any stretch of time. A query is O(log n). */
#pragma once

#include "analysis/locks/queues.h"

typedef struct Backlog Backlog;

/* Of the queue's waits that are in the selection. */
Backlog *backlog_new(const Queue *queue);
void backlog_free(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_free)

double backlog_between_ns(const Backlog *backlog, int64_t start_ns, int64_t end_ns);

/* How many threads wait at that instant. */
double backlog_waiters_at(const Backlog *backlog, int64_t time_ns);

/* The waiting while a thread that was woken had yet to run. */
double backlog_handover_ns(const Backlog *backlog, int64_t start_ns, int64_t end_ns);
