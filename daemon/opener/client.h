/* Debian's kernels, at perf_event_paranoid 3, open perf events only for CAP_SYS_ADMIN. The service
 * lacks that, and asks profd-events, a unit that has it and does nothing else.
 *
 * A request is a message whose body is an OpenerRequest, with a descriptor if `pid` is a cgroup.
 * The answer's kind is an errno, or 0 with the event's descriptor.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

typedef struct {
    struct perf_event_attr attributes;
    int32_t pid;
    int32_t cpu;
} OpenerRequest;

/* As perf_event_open(). Fails with EACCES if there is no opener. `cgroup_fd` may be -1. */
int opener_ask(const OpenerRequest *request, int cgroup_fd);
