#include "analysis/coverage.h"

#include <inttypes.h>

static int compare_gaps(const void *left, const void *right)
{
    const SymbolGap *a = left, *b = right;
    return (a->lacking_ns < b->lacking_ns) - (a->lacking_ns > b->lacking_ns);
}

/* In any other binary, code without lines that is not the user's is stubs and static libraries. */
static bool lacks_lines(const ProfileModule *module)
{
    return module->level < SYMBOLS_LINES || module->missing_file;
}

/* The kernel and the vDSO never have lines, so only their missing names are a gap. */
static bool is_gap(const SymbolGap *gap)
{
    const ProfileModule *module = gap->module;
    if (!module || !module->path)
        return false;
    if (*module->path == '[')
        return gap->unnamed_ns && !g_str_equal(module->path, "[vdso]");
    return gap->lacking_ns && (lacks_lines(module) || gap->no_line_ns > gap->unnamed_ns);
}

static int64_t weight_at(const CallTree *tree, uint32_t index)
{
    if (!call_tree_has_waits(tree))
        return tree->self[index].weight_ns;
    const ProfileLocation *location = profile_location(tree->profile, index);
    int64_t own_ns = 0;
    for (uint32_t frame = location->innermost; frame && frame <= location->outermost; frame++)
        own_ns += tree->own_ns[frame];
    return own_ns;
}

Coverage coverage_measure(const CallTree *tree)
{
    const Profile *profile = tree->profile;
    Coverage coverage = {.gaps = g_array_new(false, false, sizeof(SymbolGap))};
    g_autofree SymbolGap *by_module = g_new0(SymbolGap, profile->modules->len);
    for (uint32_t i = 1; i < profile->locations->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, profile_location(profile, i)->innermost);
        SymbolGap *gap = &by_module[profile_location(profile, i)->module];
        int64_t weight_ns = weight_at(tree, i);
        gap->module = profile_module_of(profile, frame);
        gap->own |= frame->own;
        gap->lacking_ns += weight_ns;
        gap->unnamed_ns += frame->function ? 0 : weight_ns;
        if (g_strcmp0(gap->module->path, "[kernel]") == 0) {
            coverage.kernel_ns += weight_ns;
            gap->no_line_ns = gap->unnamed_ns;
        } else if (frame->line) {
            coverage.line_ns += weight_ns;
        } else if (!frame->file && (frame->own || lacks_lines(gap->module))) {
            /* A file without a line is the compiler's choice, which no rebuild changes. */
            gap->no_line_ns += weight_ns;
        }
    }
    for (SymbolGap *gap = by_module + 1; gap < by_module + profile->modules->len; gap++) {
        if (!gap->module || !module_lacks_split_file(gap->module, gap->own))
            gap->lacking_ns = gap->no_line_ns;
        if (is_gap(gap))
            g_array_append_val(coverage.gaps, *gap);
    }
    g_array_sort(coverage.gaps, compare_gaps);
    return coverage;
}

void coverage_clear(Coverage *coverage)
{
    g_clear_pointer(&coverage->gaps, g_array_unref);
}

int64_t symbol_gap_notable_ns(const CallTree *tree, const SymbolGap *gap, bool lines_matter)
{
    int64_t hidden_ns = lines_matter || gap->own ? gap->lacking_ns : gap->unnamed_ns;
    return hidden_ns >= tree->weight_ns / (gap->own ? 100 : 20) ? hidden_ns : 0;
}

bool module_is_built_here(const ProfileModule *module, bool own)
{
    return own && module->path &&
           !g_regex_match_simple("^(/usr)?/(s?bin|lib\\w*)/", module->path, G_REGEX_RAW, 0);
}

bool module_lacks_split_file(const ProfileModule *module, bool own)
{
    return module->level >= SYMBOLS_LINES && module->missing_file &&
           module_is_built_here(module, own);
}

static char *describe_remedy(const ProfileModule *module, bool own)
{
    const char *lack = module->level >= SYMBOLS_LINES ? "has no line information for that code"
                       : module->level == SYMBOLS_FUNCTIONS ? "has no line information"
                                                            : "is stripped";
    /* What the always-on profile has stored cannot be changed while it is written. */
    g_autofree char *then =
        module->recording_id
            ? g_strdup_printf("run profctl symbolize --recording %" PRId64, module->recording_id)
            : g_strdup("use profctl record");
    if (!module_is_built_here(module, own))
        return g_strdup_printf("%s; install its -dbgsym or -dbg package or set DEBUGINFOD_URLS, "
                               "and %s",
                               lack, then);
    if (module->missing_file)
        return g_strdup_printf(
            "lacks its debug file %s%s; put that back, and %s", module->missing_file,
            module->level >= SYMBOLS_LINES ? ", so inlined functions are not shown" : "", then);
    if (module->level >= SYMBOLS_FUNCTIONS)
        return g_strdup_printf("%s; rebuild it with -g", lack);
    return module->recording_id
               ? g_strdup_printf("%s; rebuild it with -g, and do not strip it, or %s --debug-dir "
                                 "DIR with its debug file in DIR",
                                 lack, then)
               : g_strdup_printf("%s; rebuild it with -g, and do not strip it", lack);
}

char *symbol_gap_describe(const ProfileModule *module, bool own)
{
    if (g_str_equal(module->path, "[jit]"))
        return g_strdup_printf(
            "is generated code without names: %s; run node with --perf-basic-prof, and java with "
            "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
            module->problem ?: "its perf map leaves it out");
    if (module->problem)
        return g_strdup_printf("has no symbols to go by: %s", module->problem);
    if (g_str_equal(module->path, "[kernel]"))
        return g_strdup("has no symbols; check that /proc/kallsyms shows addresses to root");
    return describe_remedy(module, own);
}
