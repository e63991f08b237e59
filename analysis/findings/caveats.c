/* What keeps the profile from saying more. */
#include "analysis/coverage.h"
#include "analysis/findings/finder.h"
#include "analysis/names.h"
#include "analysis/overhead.h"
#include "common/clock.h"

#include <inttypes.h>

/* Starting and ending a run takes some time off the CPU. */
#define MOST_IDLE_START_NS (100 * NS_PER_MS)

void find_unseen_waits(Inquiry *inquiry)
{
    const Recording *recording = inquiry->recording;
    int64_t wall_ns = recording->end_ns - recording->start_ns;
    int64_t idle_ns = wall_ns - MAX(recording->cpu_ns, recording->kernel_cpu_ns);
    if (recording->off_cpu || recording->continuous || !recording_counts_time(recording) ||
        inquiry->request->selection->applied->len ||
        idle_ns <= MAX(wall_ns / 2, MOST_IDLE_START_NS * recording->runs))
        return;
    Finding *finding = inquiry_add(inquiry, "mostly_off_cpu", inquiry->whole_ns);
    finding->is_caveat = true;
    finding->title = g_strdup("The target was mostly off the CPU");
    finding->evidence = g_strdup_printf(
        "For at least %" PRId64 "%% of the time none of its threads ran, and waits were not "
        "recorded.",
        100 * idle_ns / wall_ns);
    finding->remedy = g_strdup("Record again with --off-cpu, to see what it waits for.");
}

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
