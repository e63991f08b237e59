#include "analysis/subject.h"

#include "analysis/coverage.h"
#include "analysis/names.h"
#include "common/error.h"

#define MOST_LISTED 5

/* How well a name fits a frame. Only the best fits count. */
typedef enum {
    FIT_NONE,
    FIT_FUNCTION_END,
    FIT_FUNCTION,
    FIT_FILE_END,
    FIT_FILE,
} Fit;

typedef struct {
    const char *name;
    char *absolute;          /* the name as a path from the current directory */
    GHashTable *short_names; /* by full name */
} Matcher;

static Matcher matcher_make(const char *name)
{
    return (Matcher){
        .name = g_str_has_prefix(name, "./") ? name + 2 : name,
        .absolute = g_canonicalize_filename(name, NULL),
        .short_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

static void matcher_clear(Matcher *matcher)
{
    g_free(matcher->absolute);
    g_hash_table_unref(matcher->short_names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matcher, matcher_clear)

static const char *short_name_of(const Matcher *matcher, const char *function)
{
    char *name = g_hash_table_lookup(matcher->short_names, function);
    if (!name)
        g_hash_table_insert(matcher->short_names, (char *)function, name = name_short(function));
    return name;
}

static Fit fit_of(const Matcher *matcher, const ProfileFrame *frame)
{
    const char *name = matcher->name;
    if (frame->file && g_str_equal(frame->file, matcher->absolute))
        return FIT_FILE;
    if (frame->file && name_ends_in(frame->file, "/", name))
        return FIT_FILE_END;
    if (!frame->function)
        return FIT_NONE;
    const char *short_name = short_name_of(matcher, frame->function);
    bool copies = g_str_equal(short_name, "memcpy/memmove") &&
                  (g_str_equal(name, "memcpy") || g_str_equal(name, "memmove"));
    if (copies || g_str_equal(frame->function, name) || g_str_equal(short_name, name) ||
        g_strcmp0(frame->symbol, name) == 0)
        return FIT_FUNCTION;
    bool ends = name_ends_in(frame->function, "::", name) || name_ends_in(short_name, "::", name);
    return ends ? FIT_FUNCTION_END : FIT_NONE;
}

bool subject_is_in(const Profile *profile, const void *name)
{
    g_auto(Matcher) matcher = matcher_make(name);
    for (uint32_t i = 1; i < profile->frames->len; i++)
        if (fit_of(&matcher, profile_frame(profile, i)) != FIT_NONE)
            return true;
    return false;
}

const char *subject_shortest_name(const Profile *profile, const char *file)
{
    const char *end = name_base(file);
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const char *other = profile_frame(profile, i)->file;
        while (other && other != file && end > file && name_ends_in(other, "/", end))
            for (end--; end > file && end[-1] != '/';)
                end--;
    }
    return end;
}

/* Of ProfileFrame: those on a sampled stack. */
static GPtrArray *sampled_frames(const CallTree *tree)
{
    const Profile *profile = tree->profile;
    g_autofree bool *sampled = g_new0(bool, profile->locations->len);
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
    Fit best = FIT_NONE;
    for (unsigned i = 0; i < frames->len; i++) {
        Fit fit = fit_of(matcher, frames->pdata[i]);
        if (fit > best)
            g_ptr_array_set_size(kept, 0);
        best = MAX(best, fit);
        if (fit == best && fit != FIT_NONE)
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
            g_ptr_array_add(names, (char *)short_name_of(matcher, frame->function));
        const ProfileModule *module = profile_module_of(profile, frame);
        if (module->level < SYMBOLS_LINES && !without_lines &&
            module_is_built_here(module, frame->own))
            without_lines = frame;
    }
    g_autofree char *context = g_strdup_printf("no samples in %s", matcher->name);
    if (without_lines)
        return fail_without_lines(profile, without_lines, context, error);
    g_autofree char *nearest = name_nearest(name_base(matcher->name), names);
    if (nearest)
        return fail(error, "%s in %s; did you mean %s?", context, where, nearest);
    return fail(error, "%s in %s; profctl report --by file shows the files that have some", context,
                where);
}

/* The different things that the frames with a source belong to, as a user would name them. */
static GPtrArray *list_meanings(const Profile *profile, const Matcher *matcher, GPtrArray *frames,
                                bool is_file)
{
    GPtrArray *meanings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < frames->len && meanings->len < MOST_LISTED; i++) {
        const ProfileFrame *frame = frames->pdata[i];
        const char *function = is_file ? "" : short_name_of(matcher, frame->function);
        /* A function may hold lines of other files, which a macro or an #include brought in. */
        const char *file = is_file || frame->function_line ? frame->file : NULL;
        if (!file || !g_hash_table_add(seen, g_strconcat(function, "\n", file, NULL)))
            continue;
        const char *end = subject_shortest_name(profile, file);
        g_ptr_array_add(meanings,
                        is_file ? g_strdup(end) : g_strdup_printf("%s in %s", function, end));
    }
    return meanings;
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

static void take_frame(Subject *subject, const Profile *profile, const ProfileFrame *frame)
{
    subject->frames[frame - profile_frame(profile, 0)] = true;
    if (frame->file != subject->file)
        return;
    const ProfileModule *module = profile_module_of(profile, frame);
    if (module->modified_ns > subject->built_ns) {
        subject->built_ns = module->modified_ns;
        subject->binary = module->path;
    }
    subject->own |= frame->own;
    subject->first_line = MIN(subject->first_line, frame->function_line ?: UINT32_MAX);
    subject->first_line = MIN(subject->first_line, frame->line ?: UINT32_MAX);
    subject->last_line = MAX(subject->last_line, frame->line);
}

static int64_t time_under(const CallTree *tree, const bool *frames)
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
        return fail(error, "%s is ambiguous; name one of: %s", matcher->name, list);
    }
    g_autofree char *context = g_strdup_printf("no lines for %s", matcher->name);
    return home_frame(fits)->file || fail_without_lines(profile, fits->pdata[0], context, error);
}

Subject *subject_find(const CallTree *tree, const char *name, const char *where, GError **error)
{
    const Profile *profile = tree->profile;
    g_auto(Matcher) matcher = matcher_make(name);
    g_autoptr(GPtrArray) frames = sampled_frames(tree);
    g_autoptr(GPtrArray) fits = g_ptr_array_new();
    bool is_file = keep_best_fits(&matcher, frames, fits) >= FIT_FILE_END;
    if (!fits->len) {
        fail_unknown(profile, &matcher, frames, where, error);
        return NULL;
    }
    if (!check_one_meaning(profile, &matcher, fits, is_file, error))
        return NULL;

    const ProfileFrame *home = home_frame(fits);
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){
        .file = home->file,
        .function = is_file ? NULL : name_short(home->function),
        .first_line = UINT32_MAX,
        .frames = g_new0(bool, profile->frames->len),
    };
    for (unsigned i = 0; i < fits->len; i++)
        take_frame(subject, profile, fits->pdata[i]);
    subject->total_ns = time_under(tree, subject->frames);
    return subject;
}

void subject_free(Subject *subject)
{
    g_free(subject->function);
    g_free(subject->frames);
    g_free(subject);
}
