#include "cli/source_warnings.h"

#include "analysis/coverage.h"
#include "analysis/names.h"

static GPtrArray *judge_source(const Subject *subject, const Source *source, const GError *problem)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    const char *name = name_base(subject->file);
    if (!source) {
        g_ptr_array_add(
            warnings,
            g_strdup_printf("No source: %s; name its folder with --source-dir.", problem->message));
        return warnings;
    }
    if (source->edited)
        g_ptr_array_add(warnings, g_strdup_printf("%s has changed; this is the copy that was kept "
                                                  "with the recording.",
                                                  name));
    else if (!source->kept && !g_str_equal(source->path, subject->file))
        g_ptr_array_add(warnings, g_strdup_printf("The source is from %s.", source->path));

    if (subject->last_line > source->lines->len)
        g_ptr_array_add(warnings,
                        g_strdup_printf("Warning: %s is too short to match its binary; name the "
                                        "right version with --source-dir.",
                                        name));
    else if (subject->own && source_is_newer(source, subject->built_ns))
        g_ptr_array_add(warnings,
                        g_strdup_printf("Warning: %s is newer than %s, so its lines may not match; "
                                        "rebuild, and record again.",
                                        name, name_base(subject->binary->path)));
    else if (subject->own && source_is_newer(source, subject->first_built_ns))
        g_ptr_array_add(
            warnings,
            g_strdup_printf("Warning: some samples are of a build from before the last edit of %s, "
                            "and may be on the wrong lines; leave it out with --since or --pid.",
                            name));
    return warnings;
}

static void judge_binary(const Subject *subject, GPtrArray *warnings)
{
    if (!module_lacks_split_file(subject->binary, subject->own))
        return;
    g_autofree char *gap = symbol_gap_describe(subject->binary, subject->own);
    g_ptr_array_add(warnings, g_strdup_printf("%s %s.", subject->binary->path, gap));
}

GPtrArray *source_warnings(const Subject *subject, const Source *source, const GError *problem)
{
    GPtrArray *warnings = judge_source(subject, source, problem);
    judge_binary(subject, warnings);
    return warnings;
}
