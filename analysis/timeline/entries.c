/* Two passes: the first ranks all candidates, so that the second needs bins only for a few. */
#include "analysis/timeline/entries.h"

#include "analysis/function_table.h"
#include "analysis/timeline/activity.h"
#include "analysis/wait_ends.h"
#include "store/number_map.h"

#define LEAST_ENTRIES 3 /* are kept whatever their share */

typedef struct {
    uint32_t number; /* of its group of threads, or of its function */
    uint32_t thread; /* the newest that has time */
    double busy_share;
    double all_share;
} Candidate;

typedef struct {
    TimelineBy by;
    FunctionTable *functions; /* or NULL */
    uint32_t *numbers;        /* by stack for functions, and else by thread */
    uint32_t count;
    WaitEnds ends;
} Numbering;

static void numbering_clear(Numbering *numbering)
{
    g_clear_pointer(&numbering->functions, function_table_free);
    g_free(numbering->numbers);
    wait_ends_clear(&numbering->ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

uint32_t *entries_group_threads(const Profile *profile, TimelineBy by)
{
    g_auto(NumberMap) groups = {0};
    g_auto(NumberMap) processes = {0};
    uint32_t *numbers = g_new0(uint32_t, profile->threads->len);
    for (uint32_t i = 1; i < profile->threads->len; i++) {
        const ProfileThread *thread = profile_thread(profile, i);
        uint64_t process = number_map_intern(&processes, thread->process_id, i);
        const uint64_t keys[] = {
            [BY_HOST] = (uintptr_t)thread->host,
            [BY_UNIT] = (uintptr_t)thread->unit,
            [BY_PROCESS] = process,
            [BY_THREAD] = process << 32 | thread->tid,
        };
        numbers[i] = number_map_intern(&groups, keys[by], i);
    }
    return numbers;
}

/* The user's code without a name says nothing, so it does not take its libraries' time. */
static uint32_t *find_stacks_functions(const Profile *profile, const FunctionTable *table)
{
    g_autofree uint32_t *own_frames = g_new0(uint32_t, profile->stacks->len);
    uint32_t *functions = g_new0(uint32_t, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        const ProfileLocation *location = profile_location(profile, stack.location);
        own_frames[i] = own_frames[stack.callers];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            if (profile_frame(profile, frame)->own)
                own_frames[i] = profile_frame(profile, frame)->function ? frame : 0;
        functions[i] = table->of_frame[own_frames[i] ?: location->innermost];
    }
    return functions;
}

static Numbering numbering_make(const Selection *selection, TimelineBy by)
{
    const Profile *profile = selection->profile;
    if (by != BY_FUNCTION)
        return (Numbering){
            by, NULL, entries_group_threads(profile, by), profile->threads->len, {0}};
    FunctionTable *table = function_table_new(selection->tree);
    return (Numbering){
        by, table, find_stacks_functions(profile, table), table->count, {.profile = profile}};
}

static uint32_t number_of(Numbering *numbering, const ProfileTotal *total)
{
    if (!numbering->functions)
        return numbering->numbers[total->thread];
    return numbering->numbers[wait_ends_stack(&numbering->ends, total)];
}

static double share_of(const Candidate *candidate)
{
    return MAX(candidate->busy_share, candidate->all_share);
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    double lead = share_of(a) - share_of(b);
    return (lead < 0) - (lead > 0) ?: (a->number > b->number ? 1 : -1);
}

/* Those with time, largest first. */
static GArray *rank(const Timeline *timeline, Numbering *numbering)
{
    double busy_ns = MAX(timeline->whole.total_ns[timeline->busy], 1);
    double all_ns = MAX(timeline->selection->tree->weight_ns, 1);
    g_autofree Candidate *candidates = g_new0(Candidate, numbering->count);
    FOR_EACH_TOTAL(total, timeline->selection->profile)
    {
        Candidate *candidate = &candidates[number_of(numbering, total)];
        candidate->thread = MAX(candidate->thread, total->thread);
        candidate->all_share += total->weight_ns / all_ns;
        candidate->busy_share += total->state == timeline->busy ? total->weight_ns / busy_ns : 0;
    }
    GArray *ranked = g_array_new(false, false, sizeof(Candidate));
    for (uint32_t i = 0; i < numbering->count; i++) {
        candidates[i].number = i;
        if (candidates[i].all_share > 0)
            g_array_append_val(ranked, candidates[i]);
    }
    g_array_sort(ranked, compare_candidates);
    return ranked;
}

static char *name_threads(const ProfileThread *thread, TimelineBy by)
{
    if (by == BY_HOST || by == BY_UNIT)
        return g_strdup((by == BY_HOST ? thread->host : thread->unit) ?: "[none]");
    const char *comm = (by == BY_THREAD ? thread->comm : NULL) ?: thread->process_comm ?: "[other]";
    uint32_t id = by == BY_THREAD ? thread->tid : thread->pid;
    return id ? g_strdup_printf("%s %u", comm, id) : g_strdup(comm);
}

static TimelineEntry entry_make(const Timeline *timeline, const Numbering *numbering,
                                const Candidate *candidate)
{
    TimelineEntry entry = {.activity = activity_make(timeline), .count = NOT_COUNTED};
    if (!candidate) {
        entry.name = g_strdup_printf("[%u more]", timeline->groups[numbering->by].left_out);
    } else if (numbering->functions) {
        const Function *function = &numbering->functions->functions[candidate->number];
        entry.name = g_strdup(function_table_name(numbering->functions, candidate->number));
        entry.module = function->module;
        entry.function = function->function;
        entry.count = selection_calls(timeline->selection, entry.module, entry.function);
    } else {
        entry.thread = profile_thread(timeline->selection->profile, candidate->thread);
        entry.name = name_threads(entry.thread, numbering->by);
    }
    return entry;
}

void entries_fill(Timeline *timeline, TimelineBy by, TimelineRequest request)
{
    g_auto(Numbering) numbering = numbering_make(timeline->selection, by);
    g_autoptr(GArray) ranked = rank(timeline, &numbering);
    TimelineGroup *group = &timeline->groups[by];
    uint32_t kept = MIN(ranked->len, request.most_entries);
    while (kept > LEAST_ENTRIES &&
           share_of(&g_array_index(ranked, Candidate, kept - 1)) < request.least_share)
        kept--;
    group->left_out = ranked->len - kept;

    g_autofree uint32_t *entry_of = g_new0(uint32_t, numbering.count);
    for (uint32_t i = 0; i < ranked->len; i++) {
        const Candidate *candidate = &g_array_index(ranked, Candidate, i);
        entry_of[candidate->number] = MIN(i, kept);
        if (i <= kept) {
            TimelineEntry entry = entry_make(timeline, &numbering, i < kept ? candidate : NULL);
            g_array_append_val(group->entries, entry);
        }
    }
    TimelineEntry *entries = (TimelineEntry *)group->entries->data;
    FOR_EACH_TOTAL(total, timeline->selection->profile)
    {
        if (total->weight_ns > 0)
            activity_add(timeline, &entries[entry_of[number_of(&numbering, total)]].activity, total,
                         ALL_TIME);
    }
}
