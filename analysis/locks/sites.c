#include "analysis/locks/sites.h"

#include "analysis/classifier.h"

static const char *const wrapper_patterns[] = {
    NULL,
    ".*::((try_|un)?lock(_shared)?|(Reader|Writer|Try)?(L|Unl)ock)|"
    "(.*::)?(?<class>\\w*(Guard|Locker|Lock|_guard))(<.*>)?::~?\\k<class>",
};

/* As Site, for each location alone. `via` is 0 where the user's frame is the innermost. */
static Site *read_locations(const Profile *names)
{
    g_auto(Classifier) wrappers = classifier_make(wrapper_patterns, G_N_ELEMENTS(wrapper_patterns));
    Site *sites = g_new0(Site, names->locations->len);
    for (uint32_t i = names->frames->len - 1; i > 0; i--) {
        const ProfileFrame *frame = profile_frame(names, i);
        bool is_innermost = profile_location(names, frame->location)->innermost == i;
        if (frame->own && !classifier_find(&wrappers, frame->function))
            sites[frame->location] = (Site){.own = i, .via = is_innermost ? 0 : i - 1};
    }
    return sites;
}

Site *sites_find(const Profile *names, GArray *stacks)
{
    g_autofree Site *by_location = read_locations(names);
    Site *sites = g_new0(Site, stacks->len);
    for (uint32_t i = 1; i < stacks->len; i++) {
        ProfileStack stack = g_array_index(stacks, ProfileStack, i);
        sites[i] = sites[stack.callers];
        if (stack.location >= names->locations->len)
            continue;
        uint32_t outermost = profile_location(names, stack.location)->outermost;
        const char *module = profile_module_of(names, profile_frame(names, outermost))->path;
        if (by_location[stack.location].own) {
            sites[i] = by_location[stack.location];
            sites[i].node = i;
        } else if (sites[i].own && !sites[i].via && g_strcmp0(module, "[kernel]") != 0) {
            sites[i].via = outermost;
        }
    }
    return sites;
}
