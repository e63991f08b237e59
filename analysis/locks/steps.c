#include "analysis/locks/steps.h"

#include <inttypes.h>

static bool is_timed(const Profile *profile)
{
    return !profile->totals->len || g_array_index(profile->totals, ProfileTotal, 0).time_ns;
}

bool steps_can_be_read(const Selection *selection)
{
    return selection_recording(selection)->off_cpu && selection->states & STATES_OFF_CPU &&
           (!selection->applied->len || is_timed(selection->profile));
}

static int compare_threads(const void *left, const void *right)
{
    const ProfileThread *a = ((const StepThread *)left)->names;
    const ProfileThread *b = ((const StepThread *)right)->names;
    return ORDER(a->process_id, b->process_id) ?: ORDER(a->tid, b->tid);
}

static StepThread *search_threads(const Steps *steps, const ProfileThread *names)
{
    return bsearch(&(StepThread){.names = names}, steps->threads->data, steps->threads->len,
                   sizeof(StepThread), compare_threads);
}

const StepThread *steps_find_thread(const Steps *steps, int64_t process_id, uint32_t tid)
{
    const StepThread *thread =
        search_threads(steps, &(ProfileThread){.process_id = process_id, .tid = tid});
    return thread && thread->first ? thread : NULL;
}

/* A profile has a thread once for each of its names. The latest stays. */
static void list_threads(Steps *steps, const Profile *profile)
{
    for (uint32_t i = profile->threads->len; i-- > 0;)
        g_array_append_vals(steps->threads, &(StepThread){.names = profile_thread(profile, i)}, 1);
    g_array_sort(steps->threads, compare_threads);
    StepThread *threads = (StepThread *)steps->threads->data;
    unsigned kept = 1;
    for (unsigned i = 1; i < steps->threads->len; i++)
        if (compare_threads(&threads[kept - 1], &threads[i]))
            threads[kept++] = threads[i];
    g_array_set_size(steps->threads, kept);
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    return ORDER(a->thread, b->thread) ?: ORDER(a->start_ns, b->start_ns) ?: a->state - b->state;
}

static void list_steps(Steps *steps, const Profile *profile)
{
    StepThread *threads = (StepThread *)steps->threads->data;
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        Step step = {
            .start_ns = total->time_ns,
            .weight_ns = total->weight_ns,
            .stack = total->stack,
            .thread = search_threads(steps, profile_thread(profile, total->thread)) - threads,
            .state = total->state,
        };
        g_array_append_val(steps->steps, step);
    }
    g_array_sort(steps->steps, compare_steps);
    for (unsigned i = 0; i < steps->steps->len; i++) {
        Step *step = &g_array_index(steps->steps, Step, i);
        StepThread *thread = &threads[step->thread];
        thread->first = thread->first ?: step;
        thread->end = step + 1;
        if (step->state == STATE_BLOCKED)
            thread->last_blocked = step;
    }
}

Step *step_at(const StepThread *thread, int64_t time_ns)
{
    Step *low = thread->first, *high = thread->end;
    while (high - low > 1) {
        Step *middle = low + (high - low) / 2;
        *(middle->start_ns <= time_ns ? &low : &high) = middle;
    }
    return low;
}

/* The thread's step in one of those states that holds that instant, or NULL. */
static Step *find_step(const Steps *steps, const ProfileThread *names, int64_t time_ns,
                       unsigned states)
{
    const StepThread *thread = steps_find_thread(steps, names->process_id, names->tid);
    Step *step = thread ? step_at(thread, time_ns) : NULL;
    while (step && step > thread->first && !(states >> step->state & 1) &&
           step->start_ns == time_ns)
        step--;
    return step && states >> step->state & 1 && step->start_ns <= time_ns &&
                   time_ns <= step_end_ns(step)
               ? step
               : NULL;
}

static void attach_futexes(Steps *steps, const Profile *profile)
{
    for (unsigned i = 0; i < profile->futexes->len; i++) {
        const ProfileFutex *futex = &g_array_index(profile->futexes, ProfileFutex, i);
        Step *step = find_step(steps, profile_thread(profile, futex->thread), futex->time_ns,
                               1 << STATE_BLOCKED | 1 << STATE_WAKING);
        if (step && step->start_ns == futex->time_ns)
            step->futex = futex;
    }
}

static void classify_waits(Steps *steps, const Profile *profile)
{
    g_autofree WaitSigns *signs = wait_signs_read(profile);
    for (unsigned i = 0; i < steps->steps->len; i++) {
        Step *step = &g_array_index(steps->steps, Step, i);
        if (step->state != STATE_BLOCKED)
            continue;
        step->kind = wait_kind_of(signs[step->stack], step->futex ? &step->futex->call : NULL);
        Step *sequel = find_step(steps, step_thread(steps, step)->names, step_end_ns(step),
                                 1 << STATE_RUNNABLE);
        if (sequel && sequel > step && sequel->stack == step->stack && !sequel->was_woken) {
            step->sequel = sequel - step;
            sequel->kind = step->kind;
            sequel->was_woken = true;
        }
    }
}

static void pick(Steps *steps, const Selection *selection)
{
    for (unsigned i = 0; !selection->applied->len && i < steps->steps->len; i++) {
        Step *step = &g_array_index(steps->steps, Step, i);
        step->picked_ns = selection->states >> step->state & 1 ? step->weight_ns : 0;
    }
    const Profile *profile = selection->profile;
    for (unsigned i = 0; selection->applied->len && i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        Step *step = find_step(steps, profile_thread(profile, total->thread), total->time_ns,
                               1 << total->state);
        if (step)
            step->picked_ns += total->weight_ns;
    }
}

static bool read_whole(Steps *steps, const Selection *selection, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, steps->recording->id);
    SelectionRequest request = {
        .recording = id, .may_be_empty = true, .states = STATES_WITH_FUTEXES, .timed = true};
    steps->whole = selection_new(selection->store_path, &request, error);
    return steps->whole != NULL;
}

/* Waits are classified before this, so that they keep their kinds. */
static bool charge_as(const Selection *selection, Profile *whole, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    for (unsigned i = 0; i < selection->applied->len; i++) {
        const AppliedFilter *filter = &g_array_index(selection->applied, AppliedFilter, i);
        if (g_str_equal(filter->option, "charge"))
            g_ptr_array_add(names, filter->value);
    }
    Mining mining = {.charge = (const char *const *)names->pdata, .names_may_be_absent = true};
    return !names->len || mining_apply(&mining, whole, "the recording", error);
}

Steps *steps_read(const Selection *selection, GError **error)
{
    g_autoptr(Steps) steps = g_new(Steps, 1);
    *steps = (Steps){
        .names = selection->profile,
        .recording = selection_recording(selection),
        .steps = g_array_new(false, false, sizeof(Step)),
        .threads = g_array_new(false, false, sizeof(StepThread)),
    };
    bool is_whole = selection->states == STATES_WITH_FUTEXES && !selection->applied->len &&
                    is_timed(selection->profile);
    if (!is_whole && !read_whole(steps, selection, error))
        return NULL;
    Profile *profile = is_whole ? selection->profile : steps->whole->profile;
    list_threads(steps, profile);
    list_steps(steps, profile);
    attach_futexes(steps, profile);
    classify_waits(steps, profile);
    pick(steps, selection);
    if (!charge_as(selection, profile, error))
        return NULL;
    /* Each reading of a recording gives its locations the same indices. */
    steps->stacks = profile->stacks;
    steps->sites = sites_find(steps->names, steps->stacks);
    return g_steal_pointer(&steps);
}

void steps_free(Steps *steps)
{
    g_array_unref(steps->steps);
    g_array_unref(steps->threads);
    g_free(steps->sites);
    g_clear_pointer(&steps->whole, selection_free);
    g_free(steps);
}
