/* The breakpoints of one recording, in some processes and all that they start.
 *
 * The kernel keeps a breakpoint in a process while some perf event names one of its threads, so
 * each thread gets an event that its heirs inherit. Those cannot carry the BPF program, which the
 * first heir to exit would take away: one plain event does. Instructions are in layers, each with
 * its own events, because the program tells them apart by their place in a page.
 *
 * To switch between related tasks faster, the kernel swaps their inherited events. An exit then
 * ends the event that names the other task, which loses its breakpoints. From Linux 6.12 on,
 * PERF_SAMPLE_READ forbids the swap. Before, only a plain event on the task does: an anchor.
 */
#pragma once

#include "daemon/probes/rights.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Breakpoints Breakpoints;

Breakpoints *breakpoints_new(void);
/* Returns at once. They go in the background, at 60 to 120 ms a layer. */
void breakpoints_free(Breakpoints *breakpoints);

/* Before any process is covered. Gives its layer, which the program gets as its cookie, or -1. */
int breakpoints_add(Breakpoints *breakpoints, int binary_fd, uint64_t offset,
                    uint64_t semaphore_offset, GError **error);
size_t breakpoints_layers(const Breakpoints *breakpoints);
/* The config of the first layer's events. */
uint64_t breakpoints_id(const Breakpoints *breakpoints);

/* Puts them into these processes, in place of those before. The program is the same each time. */
bool breakpoints_cover(Breakpoints *breakpoints, GArray *pids, ProbeRights rights, int program_fd,
                       GError **error);

/* Whether this kernel needs each new task to be anchored. */
bool breakpoints_need_anchors(void);
void breakpoints_anchor(Breakpoints *breakpoints, pid_t tid);
void breakpoints_forget_task(Breakpoints *breakpoints, pid_t tid);
