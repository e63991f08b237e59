/* Library functions that the user's lines spend much time in, for no cause that has a finding. */
#include "analysis/findings/finder.h"

#define LEAST_SHARE 0.1

static const char *remedy_for(const char *name)
{
    static const struct {
        const char *pattern;
        const char *remedy;
    } remedies[] = {
        {"^std::(multi)?(map|set)::(operator\\[\\]|find|count|contains|at|insert|emplace)$",
         "Each use compares keys all the way down a tree. If you need no order, use "
         "std::unordered_map or std::unordered_set."},
        {"^std::regex_|^std::basic_regex::",
         "Build each pattern once, and match simple ones by hand: std::regex is slow."},
        {"^(GOMP_|__kmpc_|P?MPI_)|pthread_(spin|mutex)_(un)?lock$|^std::mutex::",
         "Time here is often spent waiting for other threads or processes. Share the work more "
         "evenly, and make them meet less often."},
        {"^strlen$", "Keep the length, and do not count it again."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++)
        if (g_regex_match_simple(remedies[i].pattern, name, G_REGEX_RAW, 0))
            return remedies[i].remedy;
    return NULL;
}

/* Without a line there is nothing to point to, and a runtime's main() would take all the blame. */
static char *call_from_line(const Inquiry *inquiry, const Charge *charge)
{
    return profile_frame(inquiry->profile, charge->own)->line ? charge_via(inquiry, charge) : NULL;
}

/* What is wholly inlined, like std::max or an operator[], is as good as the line's own work. */
static bool is_mostly_inlined(const ChargeGroup *call)
{
    int64_t called_ns = 0;
    for (unsigned i = 0; i < call->charges->len; i++) {
        const Charge *charge = call->charges->pdata[i];
        called_ns += charge->is_inlined ? 0 : charge->weight_ns;
    }
    return called_ns < call->weight_ns / 5;
}

void find_library_calls(Inquiry *inquiry)
{
    g_autoptr(GPtrArray) calls =
        charges_group(inquiry, inquiry->charges[CAUSE_LIBRARY], call_from_line);
    for (unsigned i = 0; i < calls->len; i++) {
        const ChargeGroup *call = calls->pdata[i];
        if (!inquiry_is_notable(inquiry, call->weight_ns, LEAST_SHARE))
            break;
        const char *remedy = remedy_for(call->key);
        if (!remedy && is_mostly_inlined(call))
            continue;
        Finding *finding = inquiry_add_charges(inquiry, "library_call", call->charges, LEAST_SHARE);
        g_autofree char *culprits = inquiry_list_culprits(inquiry, call->charges);
        finding->title = g_strdup_printf("Calls to %s", call->key);
        finding->evidence = g_strdup_printf("The time is in library code: %s.", culprits);
        finding->remedy = g_strdup(remedy
                                       ?: "Call it less often or with less data, keep its results, "
                                          "or find a cheaper way.");
    }
}
