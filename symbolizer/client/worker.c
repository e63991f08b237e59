#include "symbolizer/client/worker.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/message.h"
#include "common/programs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    TIME_LIMIT_SECONDS = 30,
};

typedef struct {
    WorkerRequest request;
    GVariant *body;
    bool was_retried;
} Job;

struct Worker {
    sd_event *loop;
    WorkerPriority priority;
    pid_t pid;
    int socket;
    sd_event_source *readable;
    sd_event_source *timer; /* starts the next job, or ends a slow one */
    Job *running;
    GQueue waiting;
};

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *context);

static bool start_process(Worker *worker, GError **error)
{
    char *argv[] = {"profd-symbolizer", worker->priority == WORKER_URGENT ? "--urgent" : NULL,
                    NULL};
    worker->socket = program_start("libexec/profd", argv, &worker->pid, error);
    if (worker->socket < 0)
        return false;
    fcntl(worker->socket, F_SETFL, O_NONBLOCK);
    worker->readable = loop_watch(worker->loop, worker->socket, on_readable, worker);
    return true;
}

/* Gives its wait status. */
static int end_process(Worker *worker)
{
    int status = 0;
    loop_source_clear(&worker->readable);
    fd_clear(&worker->socket);
    if (worker->pid > 0) {
        kill(worker->pid, SIGKILL);
        waitpid(worker->pid, &status, 0);
    }
    worker->pid = 0;
    return status;
}

static void finish_running(Worker *worker, GBytes *result, const GError *error)
{
    Job *job = g_steal_pointer(&worker->running);
    if (!job)
        return;
    loop_timer_set(worker->timer, 0);
    job->request.done(result, error, job->request.context);
    g_variant_unref(job->body);
    g_free(job);
}

/* A process also dies of what earlier files left in it, and whenever the machine is out of memory.
 * The caller holds a failure against the file for as long as it is mapped. */
static void retry_running(Worker *worker, const GError *error)
{
    if (!worker->running || worker->running->was_retried) {
        finish_running(worker, NULL, error);
        return;
    }
    worker->running->was_retried = true;
    g_queue_push_head(&worker->waiting, g_steal_pointer(&worker->running));
    loop_timer_set(worker->timer, 0);
}

static bool send_request(Worker *worker, const Job *job, GError **error)
{
    auto_fd fd = job->request.open(NULL, job->request.context);
    if (fd < 0)
        return fail(error, "it cannot be read any more");
    if (worker->pid == 0 && !start_process(worker, error))
        return false;
    if (message_send(worker->socket, job->request.kind, job->body, &fd, 1, error))
        return true;
    end_process(worker);
    return false;
}

static int on_timer(sd_event_source *timer, uint64_t now G_GNUC_UNUSED, void *context)
{
    Worker *worker = context;
    g_autoptr(GError) error = NULL;
    if (worker->running) {
        end_process(worker);
        fail(&error, "reading it took more than %d s", TIME_LIMIT_SECONDS);
        finish_running(worker, NULL, error);
    } else if ((worker->running = g_queue_pop_head(&worker->waiting))) {
        if (send_request(worker, worker->running, &error))
            loop_timer_set(timer, TIME_LIMIT_SECONDS * NS_PER_SECOND);
        else
            retry_running(worker, error);
    }
    return 0;
}

/* The seals keep the bytes as they are once they have been checked. */
static GBytes *map_result(const Message *message, GError **error)
{
    const int required = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
    int seals = message->fd_count == 1 ? fcntl(message->fds[0], F_GET_SEALS) : -1;
    struct stat status;
    if (seals < 0 || (seals & required) != required || fstat(message->fds[0], &status) < 0 ||
        status.st_size > WORKER_MAX_RESULT_BYTES) {
        fail(error, "the symbolizer's answer is not a sealed file of at most %d MB",
             WORKER_MAX_RESULT_BYTES >> 20);
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(message->fds[0], false, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* False if the process has broken the protocol. */
static bool handle_message(Worker *worker, const Message *message)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) result = NULL;
    g_autoptr(GVariant) body = message_decode(message->body, "ay");
    const char *text = body ? g_variant_get_bytestring(body) : "";
    const WorkerRequest *request = &worker->running->request;

    if (message->kind == WORKER_OPEN) {
        auto_fd fd = request->open(text, request->context);
        return message_send(worker->socket, WORKER_FILE, NULL, &fd, fd >= 0, NULL);
    }
    if (message->kind == WORKER_DONE)
        result = map_result(message, &error);
    else if (message->kind == WORKER_FAILED)
        fail(&error, "%.400s", text);
    else
        return false;
    finish_running(worker, result, error);
    return true;
}

static int on_readable(sd_event_source *source G_GNUC_UNUSED, int fd, uint32_t events G_GNUC_UNUSED,
                       void *context)
{
    Worker *worker = context;
    g_autoptr(Message) message = message_receive(fd, NULL);
    if (message && worker->running && handle_message(worker, message))
        return 0;

    int status = end_process(worker);
    g_autoptr(GError) error = NULL;
    fail(&error, "the symbolizer died reading it (%s)",
         WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "exited");
    retry_running(worker, error);
    return 0;
}

Worker *worker_new(sd_event *loop, WorkerPriority priority, GError **error)
{
    g_autoptr(Worker) worker = g_new0(Worker, 1);
    worker->loop = loop;
    worker->priority = priority;
    worker->timer = loop_timer(loop, on_timer, worker);
    return start_process(worker, error) ? g_steal_pointer(&worker) : NULL;
}

void worker_free(Worker *worker)
{
    worker_cancel_all(worker);
    end_process(worker);
    loop_source_clear(&worker->timer);
    g_free(worker);
}

void worker_request(Worker *worker, const WorkerRequest *request)
{
    GVariantBuilder addresses;
    g_variant_builder_init(&addresses, G_VARIANT_TYPE("a(tu)"));
    for (size_t i = 0; i < request->address_count; i++)
        g_variant_builder_add(&addresses, "(tu)", request->addresses[i].address,
                              request->addresses[i].role);

    Job *job = g_new0(Job, 1);
    job->request = *request;
    job->body =
        g_variant_ref_sink(g_variant_new("(tu^aya(tu)mv)", request->file_key, request->format,
                                         request->path, &addresses, request->question));
    g_variant_get_data(job->body); /* serializing frees the three values of each address */
    g_queue_push_tail(&worker->waiting, job);
    if (!worker->running)
        loop_timer_set(worker->timer, 0);
}

void worker_cancel_all(Worker *worker)
{
    g_autoptr(GError) error = NULL;
    fail(&error, "profd stopped before it was read");
    if (worker->running)
        end_process(worker);
    do
        finish_running(worker, NULL, error);
    while ((worker->running = g_queue_pop_head(&worker->waiting)));
}

pid_t worker_pid(const Worker *worker)
{
    return worker->pid;
}
