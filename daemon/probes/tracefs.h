/* Uprobes that are defined in tracefs. Unlike those of the uprobe PMU, they can be inherited, need
 * no CAP_SYS_ADMIN, and hold many instructions that are all closed at the price of one.
 *
 * A definition puts no breakpoint anywhere: the perf events that are opened on it do. It outlives a
 * daemon that is killed, so each has a random number, and its daemon holds a lock on that byte of
 * uprobe_events. One whose byte is not locked is stale, whichever namespace it came from.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Definition Definition;

/* It holds no instruction yet. */
Definition *definition_new(GError **error);
/* Its events must be closed. */
void definition_free(Definition *definition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definition, definition_free)

/* `semaphore_offset` may be 0. */
bool definition_add(Definition *definition, int binary_fd, uint64_t offset,
                    uint64_t semaphore_offset, GError **error);

/* For its perf events, once it holds an instruction. */
struct perf_event_attr definition_attributes(const Definition *definition);

/* Whether this process can define uprobes. */
bool tracefs_check(GError **error);

/* Removes the definitions of daemons that are gone. */
void tracefs_remove_stale(void);
