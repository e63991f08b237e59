#include "analysis/findings.h"

#include "analysis/findings/finder.h"

/* find_copies() takes charges that find_library_calls() would otherwise get, so it comes first. */
static Finder *const cost_finders[] = {
    find_call_overhead, find_copies, find_library_calls, find_runtime_costs, find_system_calls,
};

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

GPtrArray *findings_new(const FindingsRequest *request)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Inquiry inquiry = {
        .request = request,
        .tree = request->tree,
        .profile = request->tree->profile,
        .names = names,
        .findings = g_ptr_array_new_with_free_func(finding_free),
    };
    if (request->counts_time)
        find_costs(&inquiry);
    for (size_t i = 0; i < G_N_ELEMENTS(caveat_finders); i++)
        caveat_finders[i](&inquiry);
    g_ptr_array_sort(inquiry.findings, compare_findings);
    return inquiry.findings;
}
