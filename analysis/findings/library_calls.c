/* Library functions that the user's lines spend much time in, for no cause that has a finding. */
#include "analysis/findings/finder.h"
#include "analysis/names.h"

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
        {"^std::((multi)?(map|set)::)?((lower|upper)_bound|equal_range|binary_search)$",
         "Each search compares keys at every level. Search less often, or index an array if the "
         "keys are small numbers."},
        {"^std::unordered_\\w+::(operator\\[\\]|find|count|contains|at|insert|emplace)$",
         "Each use hashes the key and follows pointers. Look each key up once, or use a flat hash "
         "table, or an array if the keys are small numbers."},
        {"^std::(find|count)(_if)?$",
         "Each call goes through the elements one by one. If you search the same ones often, keep "
         "them sorted or in a hash table."},
        {"^std::regex_|^std::basic_regex::",
         "Build each pattern once, and match simple ones by hand: std::regex is slow."},
        {"^(GOMP_|__kmpc_|P?MPI_)",
         "Time here is often spent waiting for other threads or processes. Share the work more "
         "evenly, and make them meet less often."},
        {"^strlen$", "Keep the length, and do not count it again."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++)
        if (g_regex_match_simple(remedies[i].pattern, name, G_REGEX_RAW, 0))
            return remedies[i].remedy;
    return NULL;
}

/* From code without lines only the C library counts, or a runtime's main() would take the blame. */
static char *call_from_line(const Inquiry *inquiry, const Charge *charge)
{
    const Profile *profile = inquiry->profile;
    const ProfileFrame *via = profile_frame(profile, charge->via);
    const char *module = name_base(profile_module_of(profile, via)->path ?: "");
    bool is_c_library =
        (g_str_has_prefix(module, "libc.so") || g_str_has_prefix(module, "libm.so")) &&
        via->function && !g_str_has_prefix(via->function, "__libc_start");
    return is_c_library || profile_frame(profile, charge->own)->line ? charge_via(inquiry, charge)
                                                                     : NULL;
}

/* What is wholly inlined, like std::max or an operator[], is as good as the line's own work,
 * unless it is an algorithm with a loop of its own. */
static bool is_own_work(const ChargeGroup *call)
{
    if (g_regex_match_simple(
            "^std::\\w*(sort|find|search|_element|_heap|remove|unique|reverse|rotate|"
            "partition|merge)\\w*$",
            call->key, G_REGEX_RAW, 0))
        return false;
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
        if (!remedy && is_own_work(call))
            continue;
        Finding *finding = inquiry_add_charges(inquiry, "library_call", call->charges, LEAST_SHARE);
        g_autofree char *culprits = inquiry_list_culprits(inquiry, call->charges);
        finding->title = g_strdup_printf("Calls to %s", call->key);
        finding->evidence = g_strdup_printf("The time is in %s.", culprits);
        finding->remedy = g_strdup(remedy
                                       ?: "Call it less often or with less data, keep its results, "
                                          "or find a cheaper way.");
    }
}
