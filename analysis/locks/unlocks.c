#include "analysis/locks/unlocks.h"

/* The user's functions that one call is seen to go to. */
typedef struct {
    bool any;
    bool several;
    uint32_t frame; /* of one that makes calls itself, as it must to take a lock; or 0 */
} Callees;

struct Unlocks {
    const Steps *steps;
    Callees *by_location;
};

static ProfileStack stack_of(const Steps *steps, uint32_t node)
{
    return g_array_index(steps->stacks, ProfileStack, node);
}

/* The frame of the user's function in which the stack ends, or 0 if it ends in other code. */
static uint32_t own_function(const Steps *steps, uint32_t node)
{
    if (steps->sites[node].node != node)
        return 0;
    uint32_t frame = profile_location(steps->names, stack_of(steps, node).location)->outermost;
    return profile_frame(steps->names, frame)->own ? frame : 0;
}

Unlocks *unlocks_new(const Steps *steps)
{
    const Profile *names = steps->names;
    Callees *by_location = g_new0(Callees, names->locations->len);
    for (uint32_t node = 1; node < steps->stacks->len; node++) {
        uint32_t frame = own_function(steps, node);
        uint32_t call = stack_of(steps, stack_of(steps, node).callers).location;
        if (!frame || !call || call >= names->locations->len)
            continue;
        Callees *callees = &by_location[call];
        callees->any = true;
        callees->several |= callees->frame && profile_frame(names, callees->frame)->function !=
                                                  profile_frame(names, frame)->function;
        if (profile_location(names, stack_of(steps, node).location)->role == ROLE_CALLER)
            callees->frame = frame;
    }
    return g_memdup2(&(Unlocks){steps, by_location}, sizeof(Unlocks));
}

void unlocks_free(Unlocks *unlocks)
{
    g_free(unlocks->by_location);
    g_free(unlocks);
}

/* The function that the holder was last seen in under that call, or 0. */
static uint32_t find_callee(const Steps *steps, const Hold *hold, uint32_t call)
{
    for (const Step *step = hold->wake; step-- > hold->thread->first;) {
        if (step_end_ns(step) < hold->start_ns)
            break;
        for (uint32_t node = step->stack; node; node = stack_of(steps, node).callers)
            if (stack_of(steps, stack_of(steps, node).callers).location == call &&
                own_function(steps, node))
                return own_function(steps, node);
    }
    return 0;
}

/* The function that jumped to the unlock, or 0. A library may have called it. */
static uint32_t find_jumper(const Unlocks *unlocks, const Hold *hold)
{
    const Steps *steps = unlocks->steps;
    uint32_t last = steps->sites[hold->wake->stack].node;
    for (uint32_t node = hold->wake->stack; node; node = stack_of(steps, node).callers) {
        uint32_t call = stack_of(steps, node).location;
        if (call < steps->names->locations->len && unlocks->by_location[call].any) {
            Callees callees = unlocks->by_location[call];
            return find_callee(steps, hold, call) ?: callees.several ? 0 : callees.frame;
        }
        if (node == last)
            break;
    }
    return 0;
}

WaitLine unlocks_find(const Unlocks *unlocks, const Hold *hold)
{
    const Site *sites = unlocks->steps->sites;
    if (!hold->wake) {
        const Step *last = step_at(hold->thread, hold->end_ns - 1);
        bool is_then = step_end_ns(last) >= hold->start_ns && last->start_ns < hold->end_ns;
        return (WaitLine){.frame = is_then ? sites[last->stack].own : 0,
                          .tid = hold->thread->names->tid};
    }
    Site site = sites[hold->wake->stack];
    uint32_t jumper = find_jumper(unlocks, hold);
    return jumper ? (WaitLine){.frame = jumper, .caller = site.own ?: jumper}
                  : (WaitLine){.frame = site.own, .via = site.via};
}
