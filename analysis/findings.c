#include "analysis/findings.h"

#include "analysis/findings/finder.h"

/* find_copies() takes charges that find_library_calls() would otherwise get, so it comes first. */
static Finder *const cost_finders[] = {
    find_call_overhead, find_copies, find_library_calls, find_runtime_costs, find_system_calls,
};

static Finder *const wait_finders[] = {
    find_lock_waits,
    find_io_waits,
    find_too_few_cpus,
};

/* These are about the samples on the CPU. */
static Finder *const caveat_finders[] = {
    find_too_few_samples,
    find_missing_names,
};

static void finding_free(void *pointer)
{
    Finding *finding = pointer;
    g_free(finding->title);
    g_free(finding->evidence);
    g_free(finding->remedy);
    g_array_unref(finding->places);
    g_free(finding);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    return a->is_caveat - b->is_caveat
               ?: (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns);
}

static void find_costs(Inquiry *inquiry)
{
    g_autoptr(GPtrArray) charges = causes_charge(inquiry->tree);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        inquiry->charges[cause] = g_ptr_array_new();
    for (unsigned i = 0; i < charges->len; i++)
        g_ptr_array_add(inquiry->charges[((Charge *)charges->pdata[i])->cause], charges->pdata[i]);

    for (size_t i = 0; i < G_N_ELEMENTS(cost_finders); i++)
        cost_finders[i](inquiry);

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        g_clear_pointer(&inquiry->charges[cause], g_ptr_array_unref);
}

static void measure_waits(Inquiry *inquiry, const Locks *locks)
{
    delays_find(locks->steps, inquiry->delays);
    inquiry->whole_ns += locks->waited_ns;
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        inquiry->whole_ns += wait_lines_weigh(inquiry->delays[delay]);
}

static void inquire(Inquiry *inquiry)
{
    const Locks *locks = inquiry->request->locks;
    int64_t cpu_ns = inquiry->whole_ns = inquiry->tree->weight_ns;
    if (locks)
        measure_waits(inquiry, locks);
    for (size_t i = 0; locks && i < G_N_ELEMENTS(wait_finders); i++)
        wait_finders[i](inquiry);
    if (cpu_ns && recording_counts_time(inquiry->recording))
        find_costs(inquiry);

    find_unseen_waits(inquiry);
    bool samples_matter = cpu_ns && cpu_ns >= LEAST_COST_SHARE * inquiry->whole_ns;
    for (size_t i = 0; samples_matter && i < G_N_ELEMENTS(caveat_finders); i++)
        caveat_finders[i](inquiry);
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        g_clear_pointer(&inquiry->delays[delay], g_array_unref);
}

static GArray *totals_on_cpu(const Profile *profile)
{
    GArray *totals = g_array_new(false, false, sizeof(ProfileTotal));
    for (unsigned i = 0; i < profile->totals->len; i++)
        if (g_array_index(profile->totals, ProfileTotal, i).state == STATE_CPU)
            g_array_append_vals(totals, &g_array_index(profile->totals, ProfileTotal, i), 1);
    return totals;
}

GPtrArray *findings_new(const FindingsRequest *request)
{
    const Selection *selection = request->selection;
    bool has_waits = selection_recording(selection)->off_cpu && selection->states != STATES_CPU;
    g_autoptr(GArray) totals = has_waits ? totals_on_cpu(selection->profile) : NULL;
    Profile on_cpu = *selection->profile;
    on_cpu.totals = totals;
    g_autoptr(CallTree) cpu_tree = has_waits ? call_tree_new(&on_cpu) : NULL;

    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Inquiry inquiry = {
        .request = request,
        .recording = selection_recording(selection),
        .tree = cpu_tree ?: selection->tree,
        .profile = selection->profile,
        .names = names,
        .findings = g_ptr_array_new_with_free_func(finding_free),
    };
    inquire(&inquiry);
    g_ptr_array_sort(inquiry.findings, compare_findings);
    return inquiry.findings;
}
