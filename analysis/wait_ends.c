#include "analysis/wait_ends.h"

/* io_schedule() is not among them, since it says what the wait is for. */
bool wait_is_in_scheduler(const Profile *profile, const ProfileLocation *location)
{
    const ProfileFrame *frame = profile_frame(profile, location->outermost);
    const char *name = frame->function;
    if (!name || g_strcmp0(profile_module_of(profile, frame)->path, "[kernel]") != 0)
        return false;
    return g_str_equal(name, "__schedule") || g_str_equal(name, "schedule") ||
           g_str_equal(name, "__cond_resched") || g_str_has_prefix(name, "schedule_timeout") ||
           g_str_has_prefix(name, "schedule_hrtimeout") ||
           g_str_equal(name, "schedule_preempt_disabled") ||
           g_str_has_prefix(name, "preempt_schedule");
}

static uint32_t *find_all(const Profile *profile)
{
    g_autofree bool *schedules = g_new0(bool, profile->locations->len);
    for (uint32_t i = 1; i < profile->locations->len; i++)
        schedules[i] = wait_is_in_scheduler(profile, profile_location(profile, i));
    uint32_t *by_stack = g_new0(uint32_t, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        by_stack[i] = stack.callers && schedules[stack.location] ? by_stack[stack.callers] : i;
    }
    return by_stack;
}

uint32_t wait_ends_find(WaitEnds *ends, uint32_t stack)
{
    if (!ends->by_stack)
        ends->by_stack = find_all(ends->profile);
    return ends->by_stack[stack];
}

void wait_ends_clear(WaitEnds *ends)
{
    g_clear_pointer(&ends->by_stack, g_free);
}
