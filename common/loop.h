/* The event loop is libsystemd's sd-event. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <systemd/sd-event.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event, sd_event_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event_source, sd_event_source_disable_unref)

/* These fail only for want of memory, and then abort, as GLib's allocations do. */
sd_event *loop_new(void);
sd_event_source *loop_watch(sd_event *loop, int fd, sd_event_io_handler_t handler, void *context);

/* Off until loop_timer_set(), and fires once for each such call. */
sd_event_source *loop_timer(sd_event *loop, sd_event_time_handler_t handler, void *context);
void loop_timer_set(sd_event_source *timer, int64_t delay_ns);

void loop_source_clear(sd_event_source **source);
