/* Copies and fills: those that the compiler inserted, and all others. */
#include "analysis/callees.h"
#include "analysis/findings/finder.h"
#include "analysis/names.h"

/* Lines with less of the profile than this are not read. */
#define LEAST_LINE_SHARE 0.001

static bool is_direct_copy(const Charge *charge)
{
    return charge->cause == CAUSE_COPY && charge->via == charge->culprit;
}

/* Without its debug file, libc has no names for the variants of memcpy and memset that run. */
static bool is_nameless_libc_leaf(const Inquiry *inquiry, const Charge *charge)
{
    const ProfileFrame *via = profile_frame(inquiry->profile, charge->via);
    const char *module = profile_module_of(inquiry->profile, via)->path;
    return charge->via == charge->culprit && !via->function && module &&
           g_str_has_prefix(name_base(module), "libc.so");
}

static char *line_of_suspect(const Inquiry *inquiry, const Charge *charge)
{
    bool suspect = is_direct_copy(charge) || is_nameless_libc_leaf(inquiry, charge);
    return suspect ? charge_line(inquiry, charge) : NULL;
}

static bool is_inserted(const Inquiry *inquiry, const ChargeGroup *line)
{
    const Charge *example = line->charges->pdata[0];
    const ProfileFrame *frame = profile_frame(inquiry->profile, example->own);
    g_autofree char *text = inquiry_line_text(inquiry, frame, frame->line);
    if (!callee_is_inserted(&(Callee){.name = "memcpy", .direct = true}, text))
        return false;
    /* A loop can also become a strlen, and a comparison of strings a memcmp. */
    return is_direct_copy(example) || !g_regex_match_simple("\\b(for|while)\\b|[=!]=", text, 0, 0);
}

/* Moves the inserted ones from `charges` to `inserted`. */
static void take_inserted(const Inquiry *inquiry, GPtrArray *charges, GPtrArray *inserted)
{
    g_autoptr(GPtrArray) lines = charges_group(inquiry, charges, line_of_suspect);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < lines->len; i++) {
        const ChargeGroup *line = lines->pdata[i];
        if (line->weight_ns < LEAST_LINE_SHARE * inquiry->tree->weight_ns)
            break;
        if (!is_inserted(inquiry, line))
            continue;
        g_ptr_array_extend(inserted, line->charges, NULL, NULL);
        for (unsigned j = 0; j < line->charges->len; j++)
            g_hash_table_add(taken, line->charges->pdata[j]);
    }
    for (unsigned i = charges->len; i-- > 0;)
        if (g_hash_table_contains(taken, charges->pdata[i]))
            g_ptr_array_remove_index_fast(charges, i);
}

void find_copies(Inquiry *inquiry)
{
    GPtrArray *copies = inquiry->charges[CAUSE_COPY];
    g_autoptr(GPtrArray) inserted = g_ptr_array_new();
    take_inserted(inquiry, copies, inserted);
    take_inserted(inquiry, inquiry->charges[CAUSE_LIBRARY], inserted);

    Finding *finding = inquiry_add_charges(inquiry, "inserted_copy", inserted, LEAST_COST_SHARE);
    if (finding) {
        g_autofree char *culprits = inquiry_list_culprits(inquiry, inserted);
        finding->title = g_strdup("A copy or fill that the compiler inserted");
        finding->evidence = g_strdup_printf("The time is in %s, though the source has no call: the "
                                            "compiler made one of an assignment.",
                                            culprits);
        finding->remedy = g_strdup("Use a pointer or a reference in place of the copy, or copy or "
                                   "clear only the part that is needed.");
    }
    finding = inquiry_add_charges(inquiry, "copy", copies, LEAST_COST_SHARE);
    if (finding) {
        g_autofree char *culprits = inquiry_list_culprits(inquiry, copies);
        finding->title = g_strdup("Copying or filling memory");
        finding->evidence = g_strdup_printf("The time is in %s.", culprits);
        finding->remedy = g_strdup("Move fewer bytes: pass a reference or a view, move in place of "
                                   "copying, and reserve room in what grows.");
    }
}
