/* A worker process, and the queue of requests for it.
 *
 * One request runs at a time. If the process dies, the request is tried once more in a new one. A
 * second death, or a timeout, fails that request alone. Nothing here blocks.
 */
#pragma once

#include "common/location.h"
#include "common/loop.h"
#include "symbolizer/client/protocol.h"

typedef struct {
    WorkerMessage kind;
    uint64_t file_key; /* the same for every request about one file, and never reused */
    FileFormat format;
    const char *path;
    const AddressQuery *addresses;
    size_t address_count; /* at most WORKER_MAX_ADDRESSES */
    GVariant *question;   /* from place_question_encode(), or NULL */

    /* Each gives a descriptor that is then closed, or -1. A NULL path means the file itself, and
     * any other a debug file that the worker asks for. */
    int (*open)(const char *path, void *context);
    /* Called exactly once, never from within worker_request(), with a result or an error. */
    void (*done)(GBytes *result, const GError *error, void *context);
    void *context;
} WorkerRequest;

typedef struct Worker Worker;

typedef enum {
    WORKER_URGENT,   /* keeps the caller's scheduling priority */
    WORKER_ORDINARY, /* gives up a raised one */
} WorkerPriority;

/* Starts the process, so that a broken installation shows at once. */
Worker *worker_new(sd_event *loop, WorkerPriority priority, GError **error);
/* Fails the requests that are left. */
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* Copies the path and the addresses, and consumes a floating question. */
void worker_request(Worker *worker, const WorkerRequest *request);

/* Fails every request, the running one too. */
void worker_cancel_all(Worker *worker);

/* 0 while there is no process. */
pid_t worker_pid(const Worker *worker);
