#include "analysis/selection.h"

#include "analysis/event_names.h"
#include "analysis/filters.h"
#include "analysis/names.h"
#include "analysis/span_filter.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/quote.h"

#include <inttypes.h>

#define RECENT_NS (NS_PER_SECOND * 15 * 60)

const Recording *recording_find(GPtrArray *recordings, const char *id_or_name, GError **error)
{
    int64_t id = 0;
    g_ascii_string_to_signed(id_or_name, 10, 1, INT64_MAX, &id, NULL);
    const Recording *named = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; i < recordings->len; i++) {
        const Recording *recording = recordings->pdata[i];
        if (recording->id == id)
            return recording;
        if (g_strcmp0(recording->name, id_or_name) == 0)
            named = recording;
        if (recording->name)
            g_ptr_array_add(names, recording->name);
    }
    if (named)
        return named;
    g_autofree char *nearest = id ? NULL : name_nearest(id_or_name, names);
    if (nearest)
        (void)fail(error, "no recording '%s'; did you mean %s?", id_or_name, nearest);
    else
        (void)fail(error, "no recording '%s'; profctl list shows what there is", id_or_name);
    return NULL;
}

static GPtrArray *only(const Recording *recording)
{
    GPtrArray *recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, (void *)recording);
    return recordings;
}

static void add_always_on(GPtrArray *candidates, GPtrArray *recordings)
{
    g_autoptr(GPtrArray) continuous = g_ptr_array_new();
    for (unsigned i = 0; i < recordings->len; i++)
        if (((const Recording *)recordings->pdata[i])->continuous)
            g_ptr_array_add(continuous, recordings->pdata[i]);
    if (continuous->len)
        g_ptr_array_add(candidates, g_steal_pointer(&continuous));
}

static void add_newest_first(GPtrArray *candidates, GPtrArray *recordings, uint32_t uid, bool owned)
{
    for (unsigned i = recordings->len; i-- > 0;) {
        const Recording *recording = recordings->pdata[i];
        if (!recording->continuous && (recording->owner_uid == uid) == owned)
            g_ptr_array_add(candidates, only(recording));
    }
}

/* Each candidate is an array of recordings. */
static bool list_candidates(const Selection *selection, const SelectionRequest *request,
                            GPtrArray *candidates, GError **error)
{
    GPtrArray *recordings = selection->all_recordings;
    const char *path = store_path(selection->store);
    if (request->recording) {
        const Recording *recording = recording_find(recordings, request->recording, error);
        if (!recording)
            return false;
        g_ptr_array_add(candidates, only(recording));
        return recording->continuous || !request->has_range ||
               fail_usage(error, "--since and --until pick from the always-on profile; leave out "
                                 "either them or --recording");
    }
    if (request->has_range) {
        add_always_on(candidates, recordings);
        return candidates->len ||
               fail(error, "%s has no always-on profile; leave out --since and --until", path);
    }
    add_newest_first(candidates, recordings, request->caller_uid, true);
    add_always_on(candidates, recordings);
    add_newest_first(candidates, recordings, request->caller_uid, false);
    return candidates->len || fail(error, "%s has no recordings; run profctl record first", path);
}

static bool has_states(const Recording *recording, const SelectionRequest *request)
{
    return recording->off_cpu ||
           !(request->needs_waits || !(thread_states_parse(request->filters.state) & STATES_CPU));
}

static bool has_what_was_asked(const SelectionRequest *request, const Profile *profile)
{
    return filters_match_any(&request->filters, profile) &&
           mining_may_match(&request->mining, profile) &&
           (!request->has_subject || request->has_subject(profile, request->subject));
}

typedef enum {
    EVENTS_LACKING,
    EVENTS_OF_OTHER_NAMES,
    EVENTS_AS_ASKED,
} EventMatch;

static EventMatch match_events(const Probes *probes, const char *name, unsigned roles)
{
    if (!roles || event_hits(probes, name, roles).hits)
        return EVENTS_AS_ASKED;
    return event_hits(probes, NULL, roles).sites ? EVENTS_OF_OTHER_NAMES : EVENTS_LACKING;
}

static EventMatch match_request(const SelectionRequest *request, const Probes *probes)
{
    const char *span = request->filters.span;
    EventMatch of_verb = match_events(probes, request->event_name, request->event_roles);
    EventMatch of_filter = match_events(probes, span, span ? SPAN_ROLES : 0);
    return MIN(of_verb, of_filter);
}

static TimeRange wanted_range(const SelectionRequest *request, const Recording *recording)
{
    if (request->has_range)
        return request->range;
    if (!request->recording && recording->continuous)
        return (TimeRange){request->now_ns - RECENT_NS, INT64_MAX};
    return ALL_TIME;
}

/* If no candidate has it, the first with such events, or else the first, is the one to say what is
 * missing. */
static bool pick(Selection *selection, const SelectionRequest *request, GError **error)
{
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (!list_candidates(selection, request, candidates, error))
        return false;
    EventMatch best = EVENTS_LACKING;
    for (unsigned i = 0; i < candidates->len; i++) {
        GPtrArray *recordings = candidates->pdata[i];
        g_autoptr(Probes) probes = probes_read(selection->store, recordings->pdata[0], error);
        if (!probes)
            return false;
        probe_costs_bound(probes, recordings->pdata[0]);
        EventMatch match = match_request(request, probes);
        bool may_have_it = match == EVENTS_AS_ASKED && has_states(recordings->pdata[0], request);
        bool is_best = i == 0 || match > best;
        best = MAX(best, match);
        if (!may_have_it && !is_best)
            continue;
        TimeRange range = wanted_range(request, recordings->pdata[0]);
        ProfileQuery query = {range, selection->states, request->timed || request->filters.span};
        g_autoptr(Profile) profile = profile_read_names(selection->store, recordings, query, error);
        if (!profile)
            return false;
        bool found = candidates->len == 1 || (may_have_it && has_what_was_asked(request, profile));
        if (found || is_best) {
            g_clear_pointer(&selection->profile, profile_free);
            g_clear_pointer(&selection->recordings, g_ptr_array_unref);
            g_clear_pointer(&selection->probes, probes_free);
            selection->probes = g_steal_pointer(&probes);
            selection->profile = g_steal_pointer(&profile);
            selection->recordings = g_ptr_array_ref(recordings);
            selection->range = range;
        }
        if (found)
            break;
    }
    return selection->recordings != NULL;
}

static char *format_second(int64_t time_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(time_ns / NS_PER_SECOND);
    return g_date_time_format(time, "%F %T");
}

static bool fail_no_samples(const Selection *selection, bool has_range, GError **error)
{
    const Recording *recording = selection_recording(selection);
    if (!recording->continuous)
        return fail(error,
                    "recording %" PRId64 " has no samples; record for longer, or raise --freq",
                    recording->id);
    if (!recording->samples && recording->status == RECORDING_UNFINISHED &&
        selection->range.end_ns > recording->start_ns)
        return fail(error, "the always-on profile has no samples yet; wait a few seconds");
    const Recording *oldest = selection->recordings->pdata[0];
    if (selection->range.start_ns >= oldest->start_ns &&
        selection->range.end_ns <= recording->end_ns)
        return fail(error, "no samples in that time: the machine was idle, or profd was not "
                           "running; pick a longer one");
    g_autofree char *start = format_second(oldest->start_ns);
    g_autofree char *end = format_second(recording->end_ns);
    return fail(error, "no samples %s; pick a time from %s to %s with --since and --until",
                has_range ? "in that time" : "in the last 15 minutes", start, end);
}

static double measure_folded_share(const Profile *profile)
{
    g_autofree bool *is_folded = g_new0(bool, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        const ProfileFrame *frame =
            profile_frame(profile, profile_location(profile, stack.location)->outermost);
        is_folded[i] =
            stack.callers ? is_folded[stack.callers] : g_strcmp0(frame->function, "[other]") == 0;
    }
    double folded_ns = 0, all_ns = 0;
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        folded_ns += is_folded[total->stack] ? total->weight_ns : 0;
        all_ns += total->weight_ns;
    }
    return folded_ns / all_ns;
}

static bool read_events(Selection *selection, const SelectionRequest *request, const char *name,
                        GError **error)
{
    const Recording *recording = selection_recording(selection);
    const char *span = request->filters.span;
    if (span && !span_filter_check(span, selection->probes, name, error))
        return false;
    if (selection->probes->probes->len == 1)
        return true;
    selection->profile->covered = (TimeRange){recording->start_ns, recording->end_ns};
    if (!probes_read_callers(selection->probes, selection->store, recording, selection->profile,
                             error))
        return false;
    if (!request->events && !span)
        return true;
    if (!probes_read_events(selection->probes, selection->store, recording, selection->profile,
                            error))
        return false;
    filters_apply_to_events(&request->filters, selection->profile, selection->probes);
    return true;
}

/* Events can do without samples, and so can a verb that is only about them. */
static bool is_whole_without_samples(const Selection *selection, const SelectionRequest *request)
{
    return request->events &&
           (selection->probes->events->len ||
            (request->event_roles && filters_match_any(&request->filters, selection->profile)));
}

static bool apply_filters(Selection *selection, const SelectionRequest *request, const char *name,
                          GError **error)
{
    Profile *profile = selection->profile;
    const char *span = request->filters.span;
    bool needs_samples = !is_whole_without_samples(selection, request);
    if (!filters_apply(&request->filters, profile, name, needs_samples ? error : NULL) &&
        needs_samples)
        return false;
    if (span && !span_filter_apply(span, profile, selection->probes, request->timed, name, error))
        return false;
    if (profile->totals->len)
        return mining_apply(&request->mining, profile, name, error);
    return !needs_samples || request->may_be_empty ||
           fail(error, "--span %s leaves no samples in %s; raise --freq, or %s", span, name,
                selection_recording(selection)->off_cpu ? "try --state all"
                                                        : "record its waits with --off-cpu");
}

static bool read_samples(Selection *selection, const SelectionRequest *request, GError **error)
{
    Profile *profile = selection->profile;
    g_autofree char *name = selection_name(selection);
    if (!has_states(selection_recording(selection), request))
        return fail(error, "%s has only time on the CPU; record with --off-cpu%s", name,
                    request->needs_waits ? "" : ", or leave out --state");
    if (!profile_read_totals(profile, error) || !read_events(selection, request, name, error))
        return false;
    if (!profile->totals->len && !is_whole_without_samples(selection, request))
        return request->may_be_empty ||
               fail_no_samples(selection, request->has_range || request->recording, error);
    if (request->own_directories && !filters_set_own(request->own_directories, profile))
        return fail(error, "no code in %s is under --own %s; report --by file --json has the paths",
                    name, request->own_directories[0]);
    if (selection_recording(selection)->continuous)
        selection->folded_share = measure_folded_share(profile);
    if (apply_filters(selection, request, name, error))
        return true;
    if (selection->folded_share >= NOTABLE_FOLDED_SHARE)
        g_prefix_error(error,
                       "the store's size limit folded %.0f%% of that time into [other], and ",
                       100 * selection->folded_share);
    return false;
}

Selection *selection_new(const char *store_path, const SelectionRequest *request, GError **error)
{
    g_autoptr(Selection) selection = g_new0(Selection, 1);
    selection->store_path = g_strdup(store_path);
    selection->applied = filters_list(&request->filters, &request->mining);
    selection->calls_voided_by = filters_voiding_calls(selection->applied);
    selection->states = request->states && !request->filters.state
                            ? request->states
                            : thread_states_parse(request->filters.state);
    selection->store = store_open(store_path, STORE_READ, error);
    if (!selection->store || !store_begin_snapshot(selection->store, error))
        return NULL;
    selection->all_recordings = store_read_recordings(selection->store, error);
    if (!selection->all_recordings || !pick(selection, request, error) ||
        !read_samples(selection, request, error))
        return NULL;
    /* A reader that waits in a pager must not keep the writer's log from being emptied. */
    g_clear_pointer(&selection->store, store_close);
    selection->tree = call_tree_new(selection->profile);
    return g_steal_pointer(&selection);
}

void selection_free(Selection *selection)
{
    g_clear_pointer(&selection->tree, call_tree_free);
    g_clear_pointer(&selection->probes, probes_free);
    g_clear_pointer(&selection->profile, profile_free);
    g_clear_pointer(&selection->recordings, g_ptr_array_unref);
    g_clear_pointer(&selection->all_recordings, g_ptr_array_unref);
    g_clear_pointer(&selection->store, store_close);
    g_array_unref(selection->applied);
    g_free(selection->store_path);
    g_free(selection);
}

bool selection_require_events(const Selection *selection, const char *name, unsigned roles,
                              GError **error)
{
    g_autofree char *where = selection_name(selection);
    return event_hits(selection->probes, name, roles).sites ||
           event_name_fail(selection->probes, name, roles, where, error);
}

char *selection_name(const Selection *selection)
{
    if (selection_recording(selection)->continuous)
        return g_strdup("that stretch of the always-on profile");
    return g_strdup_printf("recording %" PRId64, selection_recording(selection)->id);
}

char *selection_applied_words(const Selection *selection)
{
    GString *words = g_string_new(NULL);
    for (unsigned i = 0; i < selection->applied->len; i++) {
        const AppliedFilter *filter = &g_array_index(selection->applied, AppliedFilter, i);
        g_autofree char *value = quote_words((char *[]){filter->value, NULL});
        g_string_append_printf(words, "%s--%s %s", i ? " " : "", filter->option, value);
    }
    return g_string_free(words, false);
}
