/* profd-events: opens timers and counters for the profd on its standard input. See client.h. */
#include "common/events.h"
#include "common/fd.h"
#include "common/message.h"
#include "daemon/opener/client.h"

#include <errno.h>
#include <sys/syscall.h>

/* CAP_SYS_ADMIN would also make probes and breakpoints, and sample a tracepoint's data. */
static bool is_allowed(const struct perf_event_attr *attributes)
{
    bool known =
        attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY;
    known |= attributes->type == PERF_TYPE_TRACEPOINT && attributes->sample_period == 0 &&
             !(attributes->sample_type & ~(PERF_SAMPLE_READ | PERF_SAMPLE_TID));
    for (const SampledEvent *event = sampled_events; event->name; event++)
        known |= attributes->type == event->perf_type && attributes->config == event->perf_config;
    return known && attributes->size == sizeof *attributes && !attributes->sigtrap;
}

static int open_event(const Message *message)
{
    size_t size;
    const void *bytes = g_bytes_get_data(message->body, &size);
    OpenerRequest request = {0};
    if (size == sizeof request)
        memcpy(&request, bytes, size);
    if (!is_allowed(&request.attributes)) {
        errno = EINVAL;
        return -1;
    }
    bool is_cgroup = message->fd_count > 0;
    return syscall(SYS_perf_event_open, &request.attributes,
                   is_cgroup ? message->fds[0] : request.pid, request.cpu, -1,
                   is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

static bool serve_one(int socket)
{
    g_autoptr(Message) message = message_receive(socket, NULL);
    if (!message)
        return false;
    auto_fd event = open_event(message);
    return message_send(socket, event < 0 ? errno : 0, NULL, &event, event >= 0, NULL);
}

int main(void)
{
    while (serve_one(STDIN_FILENO))
        ;
    return 0;
}
