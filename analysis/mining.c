#include "analysis/mining.h"

#include "analysis/named_code.h"
#include "common/error.h"

typedef struct {
    const char *option;
    const char *const *names;
    bool may_be_absent;
} Step;

bool mining_may_match(const Mining *mining, const Profile *profile)
{
    for (const char *const *name = mining->focus; name && *name; name++)
        if (named_code_is_in(profile, *name))
            return true;
    return !mining->focus;
}

/* By frame: whether any of the step's names stands for it. */
static bool *find_frames(const Step *step, const Profile *profile, const char *where,
                         GError **error)
{
    g_autofree bool *frames = g_new0(bool, profile->frames->len);
    for (const char *const *name = step->names; *name; name++) {
        if (step->may_be_absent && !named_code_is_in(profile, *name))
            continue;
        g_autofree bool *named = named_code_find(profile, *name, where, error);
        if (!named) {
            g_prefix_error(error, "--%s: ", step->option);
            return NULL;
        }
        for (uint32_t i = 0; i < profile->frames->len; i++)
            frames[i] |= named[i];
    }
    return g_steal_pointer(&frames);
}

/* By location: whether it has a frame whose mark is `mark`. */
static bool *locations_with(const Profile *profile, const bool *frames, bool mark)
{
    bool *locations = g_new0(bool, profile->locations->len);
    for (uint32_t i = 0; i < profile->frames->len; i++)
        locations[profile_frame(profile, i)->location] |= frames[i] == mark;
    return locations;
}

static void keep_totals(Profile *profile, const bool *frames, bool holding)
{
    g_autofree bool *locations = locations_with(profile, frames, true);
    g_autofree bool *holds = g_new0(bool, profile->stacks->len);
    const ProfileStack *stacks = (ProfileStack *)profile->stacks->data;
    for (uint32_t i = 1; i < profile->stacks->len; i++)
        holds[i] = holds[stacks[i].callers] || locations[stacks[i].location];

    unsigned kept = 0;
    ProfileTotal *totals = (ProfileTotal *)profile->totals->data;
    for (unsigned i = 0; i < profile->totals->len; i++)
        if (holds[totals[i].stack] == holding)
            totals[kept++] = totals[i];
    g_array_set_size(profile->totals, kept);
}

static bool filter(const Step *step, bool holding, Profile *profile, const char *where,
                   GError **error)
{
    if (!step->names)
        return true;
    g_autofree bool *frames = find_frames(step, profile, where, error);
    if (!frames)
        return false;
    keep_totals(profile, frames, holding);
    g_autofree char *separator = g_strdup_printf(" --%s ", step->option);
    g_autofree char *names = g_strjoinv(separator, (char **)step->names);
    return profile->totals->len || step->may_be_absent ||
           fail(error, "--%s %s leaves no samples in %s; leave it out, or another filter",
                step->option, names, where);
}

/* A location with nothing else left stays whole, for the stacks that begin with it. */
static void remove_frames(Profile *profile, const bool *charged, const bool *stays)
{
    ProfileFrame *frames = (ProfileFrame *)profile->frames->data;
    uint32_t kept = 1;
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        uint32_t index = frames[i].location;
        ProfileLocation *location = &g_array_index(profile->locations, ProfileLocation, index);
        bool removed = charged[i] && stays[index], last = i == location->outermost;
        if (i == location->innermost)
            location->innermost = kept;
        if (!removed)
            frames[kept++] = frames[i];
        if (last)
            location->outermost = kept - 1;
        /* What was inlined has no entry and exit of its own. */
        if (last && removed)
            location->part = PART_UNKNOWN;
    }
    g_array_set_size(profile->frames, kept);
}

static void skip_locations(Profile *profile, const bool *stays)
{
    g_autofree uint32_t *becomes = g_new0(uint32_t, profile->stacks->len);
    ProfileStack *stacks = (ProfileStack *)profile->stacks->data;
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        stacks[i].callers = becomes[stacks[i].callers];
        becomes[i] = stays[stacks[i].location] || !stacks[i].callers ? i : stacks[i].callers;
    }
    ProfileTotal *totals = (ProfileTotal *)profile->totals->data;
    for (unsigned i = 0; i < profile->totals->len; i++)
        totals[i].stack = becomes[totals[i].stack];
}

static bool charge(const Step *step, Profile *profile, const char *where, GError **error)
{
    if (!step->names)
        return true;
    g_autofree bool *charged = find_frames(step, profile, where, error);
    if (!charged)
        return false;
    g_autofree bool *stays = locations_with(profile, charged, false);
    remove_frames(profile, charged, stays);
    skip_locations(profile, stays);
    return true;
}

bool mining_apply(const Mining *mining, Profile *profile, const char *where, GError **error)
{
    bool lenient = mining->names_may_be_absent;
    return filter(&(Step){"focus", mining->focus, lenient}, true, profile, where, error) &&
           filter(&(Step){"exclude", mining->exclude, lenient}, false, profile, where, error) &&
           charge(&(Step){"charge", mining->charge, lenient}, profile, where, error);
}
