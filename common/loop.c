#include "common/loop.h"

#include "common/clock.h"

static void require(int result)
{
    if (result < 0)
        g_error("cannot extend the event loop: %s", g_strerror(-result));
}

sd_event *loop_new(void)
{
    sd_event *loop = NULL;
    require(sd_event_new(&loop));
    return loop;
}

sd_event_source *loop_watch(sd_event *loop, int fd, sd_event_io_handler_t handler, void *context)
{
    sd_event_source *source = NULL;
    require(sd_event_add_io(loop, &source, fd, EPOLLIN, handler, context));
    return source;
}

sd_event_source *loop_timer(sd_event *loop, sd_event_time_handler_t handler, void *context)
{
    sd_event_source *timer = NULL;
    require(sd_event_add_time(loop, &timer, CLOCK_MONOTONIC, UINT64_MAX, 1, handler, context));
    return timer;
}

void loop_timer_set(sd_event_source *timer, int64_t delay_ns)
{
    sd_event_source_set_time(timer, (clock_now_ns(CLOCK_MONOTONIC) + delay_ns) / NS_PER_US);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

void loop_source_clear(sd_event_source **source)
{
    *source = sd_event_source_disable_unref(*source);
}
