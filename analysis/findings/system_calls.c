/* System calls, in one finding for each remedy. */
#include "analysis/findings/finder.h"

/* Calls are short if entering and leaving the kernel takes this much of their time. */
#define SHORT_CALL_ENTRY_SHARE 0.25

/* The first that fits counts. */
static const struct {
    const char *pattern;
    bool only_short;
    const char *title;
    const char *remedy;
} sorts[] = {
    {"futex", false, "System calls that wait for and wake threads",
     "Lock and hand over less often: do more work each time, or give each thread its own data."},
    {"^(execve|v?fork|(kernel_)?clone|exit(_group)?$)", false,
     "System calls that start and end processes or threads",
     "Start fewer, and do more work in each. Those with less memory also cost less."},
    {"^(p?(read|write)(v|64)?$|send|recv)", true, "Short reads and writes",
     "Gather them in a buffer, so that each system call moves more."},
    {"", true, "Short system calls", "Make fewer, and keep what you would ask for again."},
    {"", false, "System calls", "Ask less of the kernel: fewer calls, or less work in each."},
};

/* Without a frame of the user's, as after exit, only the call itself tells charges apart. */
static char *charge_site(const Inquiry *inquiry, const Charge *charge)
{
    g_autofree char *call = (charge->own ? charge_via : charge_culprit)(inquiry, charge);
    return g_strdup_printf("%u %s", charge->own, call ?: "");
}

static int64_t weigh_entry(GPtrArray *charges)
{
    int64_t entry_ns = 0;
    for (unsigned i = 0; i < charges->len; i++) {
        const Charge *charge = charges->pdata[i];
        entry_ns += charge->culprit ? 0 : charge->weight_ns;
    }
    return entry_ns;
}

static size_t sort_of(const Inquiry *inquiry, const ChargeGroup *site)
{
    int64_t entry_ns = weigh_entry(site->charges);
    bool is_short = entry_ns >= SHORT_CALL_ENTRY_SHARE * site->weight_ns;
    g_autoptr(GPtrArray) calls = charges_group(inquiry, site->charges, charge_culprit);
    const ChargeGroup *most = calls->len ? calls->pdata[0] : NULL;
    const char *call = most && most->weight_ns > (site->weight_ns - entry_ns) / 2 ? most->key : "";
    size_t sort = 0;
    while ((sorts[sort].only_short && !is_short) ||
           !g_regex_match_simple(sorts[sort].pattern, call, G_REGEX_RAW, 0))
        sort++;
    return sort;
}

static char *describe(const Inquiry *inquiry, GPtrArray *charges)
{
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (unsigned i = 0; i < charges->len; i++)
        if (((const Charge *)charges->pdata[i])->culprit)
            g_ptr_array_add(work, charges->pdata[i]);
    if (!work->len)
        return g_strdup("The time is in entering and leaving the kernel.");
    g_autofree char *calls = inquiry_list_culprits(inquiry, work);
    int entry = inquiry_percent(inquiry, weigh_entry(charges));
    if (!entry)
        return g_strdup_printf("The time is in the kernel's work for %s.", calls);
    return g_strdup_printf("%d%% is in entering and leaving the kernel, and the rest in its work "
                           "for %s.",
                           entry, calls);
}

void find_system_calls(Inquiry *inquiry)
{
    GPtrArray *sorted[G_N_ELEMENTS(sorts)];
    for (size_t sort = 0; sort < G_N_ELEMENTS(sorts); sort++)
        sorted[sort] = g_ptr_array_new();
    g_autoptr(GPtrArray) sites =
        charges_group(inquiry, inquiry->charges[CAUSE_SYSTEM_CALL], charge_site);
    for (unsigned i = 0; i < sites->len; i++) {
        const ChargeGroup *site = sites->pdata[i];
        g_ptr_array_extend(sorted[sort_of(inquiry, site)], site->charges, NULL, NULL);
    }
    for (size_t sort = 0; sort < G_N_ELEMENTS(sorts); sort++) {
        g_autoptr(GPtrArray) charges = sorted[sort];
        Finding *finding = inquiry_add_charges(inquiry, "system_calls", charges, LEAST_COST_SHARE);
        if (!finding)
            continue;
        finding->title = g_strdup(sorts[sort].title);
        finding->evidence = describe(inquiry, charges);
        finding->remedy = g_strdup(sorts[sort].remedy);
    }
}
