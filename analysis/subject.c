#include "analysis/subject.h"

#include "analysis/coverage.h"
#include "analysis/file_names.h"
#include "analysis/matcher.h"
#include "analysis/names.h"
#include "common/error.h"

#define MOST_LISTED 5

bool subject_is_in(const Profile *profile, const char *name)
{
    g_autoptr(Matcher) matcher = matcher_new(name);
    for (uint32_t i = 1; i < profile->frames->len; i++)
        if (matcher_fit(matcher, profile_frame(profile, i)))
            return true;
    return false;
}

const char *subject_shortest_name(const Profile *profile, const char *file)
{
    g_autoptr(GHashTable) names = file_names_new(profile);
    return g_hash_table_lookup(names, file);
}

GPtrArray *subject_sampled_frames(const CallTree *tree)
{
    const Profile *profile = tree->profile;
    g_autofree bool *sampled = g_new0(bool, profile->locations->len);
    for (; tree; tree = tree->waits)
        for (uint32_t i = 1; i < tree->count; i++)
            sampled[tree->nodes[i].location] = true;
    GPtrArray *frames = g_ptr_array_new();
    for (uint32_t i = 1; i < profile->frames->len; i++)
        if (sampled[profile_frame(profile, i)->location])
            g_ptr_array_add(frames, (void *)profile_frame(profile, i));
    return frames;
}

static Fit keep_best_fits(const Matcher *matcher, GPtrArray *frames, GPtrArray *kept)
{
    Fit best = 0;
    for (unsigned i = 0; i < frames->len; i++) {
        Fit fit = matcher_fit(matcher, frames->pdata[i]);
        if (fit > best)
            g_ptr_array_set_size(kept, 0);
        best = MAX(best, fit);
        if (fit == best && fit)
            g_ptr_array_add(kept, frames->pdata[i]);
    }
    return best;
}

static bool fail_without_lines(const Profile *profile, const ProfileFrame *frame,
                               const char *context, GError **error)
{
    const ProfileModule *module = profile_module_of(profile, frame);
    if (!module->path || *module->path == '[')
        return fail(error, "%s: %s has no source lines; use profctl report", context,
                    module->path ?: "it");
    g_autofree char *gap = symbol_gap_describe(module, frame->own);
    return fail(error, "%s: %s %s", context, module->path, gap);
}

static bool fail_unknown(const Profile *profile, const Matcher *matcher, GPtrArray *frames,
                         const char *where, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const ProfileFrame *without_lines = NULL;
    for (unsigned i = 0; i < frames->len; i++) {
        const ProfileFrame *frame = frames->pdata[i];
        if (frame->file && g_hash_table_add(seen, (char *)frame->file))
            g_ptr_array_add(names, (char *)name_base(frame->file));
        if (frame->file && frame->function && g_hash_table_add(seen, (char *)frame->function))
            g_ptr_array_add(names, (char *)matcher_short_name(matcher, frame->function));
        const ProfileModule *module = profile_module_of(profile, frame);
        if (module->level < SYMBOLS_LINES && !without_lines &&
            module_is_built_here(module, frame->own))
            without_lines = frame;
    }
    g_autofree char *context = g_strdup_printf("no samples in %s", matcher_name(matcher));
    if (without_lines)
        return fail_without_lines(profile, without_lines, context, error);
    g_autofree char *nearest = name_nearest(name_base(matcher_name(matcher)), names);
    if (nearest)
        return fail(error, "%s in %s; did you mean %s?", context, where, nearest);
    return fail(error, "%s in %s; profctl report --by file shows the files that have some", context,
                where);
}

/* The frame that says which file is meant. */
static const ProfileFrame *home_frame(GPtrArray *frames)
{
    const ProfileFrame *home = frames->pdata[0];
    for (unsigned i = 0; i < frames->len; i++) {
        const ProfileFrame *frame = frames->pdata[i];
        if (frame->file && (!home->file || (frame->function_line && !home->function_line)))
            home = frame;
    }
    return home;
}

/* The different things that the frames with a source belong to, each by a name that picks it. */
static GPtrArray *list_meanings(const Profile *profile, const Matcher *matcher, GPtrArray *frames,
                                bool is_file)
{
    GPtrArray *meanings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) file_names = file_names_new(profile);
    /* A function may hold lines of other files, which a macro or an #include brought in. */
    bool only_declared = !is_file && home_frame(frames)->function_line;
    for (unsigned i = 0; i < frames->len && meanings->len < MOST_LISTED; i++) {
        const ProfileFrame *frame = frames->pdata[i];
        if (!frame->file || (only_declared && !frame->function_line))
            continue;
        const char *function = is_file ? NULL : matcher_short_name(matcher, frame->function);
        g_autofree char *meaning =
            g_strjoin(":", g_hash_table_lookup(file_names, frame->file), function, NULL);
        if (!g_ptr_array_find_with_equal_func(meanings, meaning, g_str_equal, NULL))
            g_ptr_array_add(meanings, g_steal_pointer(&meaning));
    }
    return meanings;
}

void subject_widen(Subject *subject, const Profile *profile, const ProfileFrame *frame)
{
    if (frame->file != subject->file)
        return;
    const ProfileModule *module = profile_module_of(profile, frame);
    if (!subject->first_built_ns ||
        (module->modified_ns && module->modified_ns < subject->first_built_ns))
        subject->first_built_ns = module->modified_ns;
    if (!subject->binary || module->modified_ns > subject->built_ns) {
        subject->built_ns = module->modified_ns;
        subject->binary = module;
    }
    subject->own |= frame->own;
    subject->first_line = MIN(subject->first_line, frame->function_line ?: UINT32_MAX);
    subject->first_line = MIN(subject->first_line, frame->line ?: UINT32_MAX);
    subject->last_line = MAX(subject->last_line, frame->line);
}

int64_t subject_time_under(const CallTree *tree, const bool *frames)
{
    int64_t total_ns = 0;
    uint32_t counted_until = 0;
    for (uint32_t i = 1; i < tree->count; i++) {
        const ProfileLocation *location = call_tree_location(tree, i);
        for (uint32_t frame = location->innermost; frame <= location->outermost; frame++)
            if (frames[frame])
                total_ns += call_tree_count_once(tree, i, &counted_until);
    }
    return total_ns;
}

static bool check_one_meaning(const Profile *profile, const Matcher *matcher, GPtrArray *fits,
                              bool is_file, GError **error)
{
    g_autoptr(GPtrArray) meanings = list_meanings(profile, matcher, fits, is_file);
    if (meanings->len > 1) {
        g_ptr_array_add(meanings, NULL);
        g_autofree char *list = g_strjoinv(", ", (char **)meanings->pdata);
        return fail(error, "%s is ambiguous; name one of: %s", matcher_name(matcher), list);
    }
    return true;
}

static bool check_lines(const Profile *profile, const Matcher *matcher, GPtrArray *fits,
                        GError **error)
{
    g_autofree char *context = g_strdup_printf("no lines for %s", matcher_name(matcher));
    return home_frame(fits)->file || fail_without_lines(profile, fits->pdata[0], context, error);
}

static Subject *find(const CallTree *tree, const char *name, const char *where, bool needs_lines,
                     GError **error)
{
    const Profile *profile = tree->profile;
    g_autoptr(Matcher) matcher = matcher_new(name);
    g_autoptr(GPtrArray) frames = subject_sampled_frames(tree);
    g_autoptr(GPtrArray) fits = g_ptr_array_new();
    bool is_file = fit_is_file(keep_best_fits(matcher, frames, fits));
    if (!fits->len) {
        fail_unknown(profile, matcher, frames, where, error);
        return NULL;
    }
    if (!check_one_meaning(profile, matcher, fits, is_file, error) ||
        (needs_lines && !check_lines(profile, matcher, fits, error)))
        return NULL;

    const ProfileFrame *home = home_frame(fits);
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){
        .file = home->file,
        .function = is_file ? NULL : name_short(home->function),
        .first_line = UINT32_MAX,
        .frames = g_new0(bool, profile->frames->len),
    };
    for (unsigned i = 0; i < fits->len; i++) {
        const ProfileFrame *frame = fits->pdata[i];
        subject->frames[frame - profile_frame(profile, 0)] = true;
        subject_widen(subject, profile, frame);
    }
    subject->total_ns = subject_time_under(tree, subject->frames);
    subject->wait_ns = tree->waits ? subject_time_under(tree->waits, subject->frames) : 0;
    return subject;
}

Subject *subject_find(const CallTree *tree, const char *name, const char *where, GError **error)
{
    return find(tree, name, where, true, error);
}

Subject *subject_find_code(const CallTree *tree, const char *name, const char *where,
                           GError **error)
{
    return find(tree, name, where, false, error);
}

void subject_free(Subject *subject)
{
    g_free(subject->function);
    g_free(subject->frames);
    g_free(subject);
}
