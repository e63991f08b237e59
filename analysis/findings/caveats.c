/* What keeps the profile from saying more. */
#include "analysis/coverage.h"
#include "analysis/findings/finder.h"
#include "analysis/names.h"
#include "analysis/overhead.h"

#include <inttypes.h>

void find_too_few_samples(Inquiry *inquiry)
{
    int64_t samples = inquiry->tree->samples;
    if (samples >= ENOUGH_SAMPLES)
        return;
    Finding *finding = inquiry_add(inquiry, "too_few_samples", inquiry->tree->weight_ns);
    finding->is_caveat = true;
    finding->title = g_strdup("Too few samples to go by");
    finding->evidence =
        g_strdup_printf("With %" PRId64 " sample%s, a share can be off by %.0f points.", samples,
                        samples == 1 ? "" : "s", 100 * sampling_error(0.5, samples));
    finding->remedy = g_strdup("Record for longer, or raise --freq.");
}

static void add_gap(Inquiry *inquiry, const SymbolGap *gap)
{
    const char *path = gap->module->path;
    bool is_jit = g_str_equal(path, "[jit]");
    Finding *finding =
        inquiry_add(inquiry, is_jit ? "unnamed_jit" : "missing_symbols", gap->lacking_ns);
    finding->is_caveat = true;
    finding->title = is_jit ? g_strdup("Generated code has no names")
                            : g_strdup_printf("Symbols are missing for %s", name_base(path));

    g_autofree char *description = symbol_gap_describe(gap->module, gap->own);
    g_auto(GStrv) halves = g_strsplit(description, "; ", 2);
    finding->evidence = g_strdup_printf("%s %s.", is_jit ? "[jit]" : path, halves[0]);
    finding->remedy = g_strdup_printf("%s.", halves[1] ?: "record again with an intact binary");
    finding->remedy[0] = g_ascii_toupper(finding->remedy[0]);
}

void find_missing_names(Inquiry *inquiry)
{
    g_auto(Coverage) coverage = coverage_measure(inquiry->tree);
    for (unsigned i = 0; i < coverage.gaps->len; i++) {
        const SymbolGap *gap = &g_array_index(coverage.gaps, SymbolGap, i);
        if (symbol_gap_notable_ns(inquiry->tree, gap, false))
            add_gap(inquiry, gap);
    }
}
