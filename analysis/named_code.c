#include "analysis/named_code.h"

#include "analysis/file_names.h"
#include "analysis/matcher.h"
#include "analysis/names.h"
#include "common/error.h"

#define MOST_LISTED 5

typedef enum {
    MODULE_UNLIKE,
    MODULE_UNNAMED_CODE,
    MODULE_WHOLE,
} ModuleFit;

/* "libc" for "/lib/libc.so.6" and "libc-2.31.so"; "kernel" for "[kernel]". */
static char *module_stem(const char *path)
{
    if (*path == '[')
        return g_strndup(path + 1, strcspn(path + 1, "]"));
    g_auto(GStrv) parts =
        g_regex_split_simple("(?:-[\\d.]+)?\\.so(?:\\.|$)", name_base(path), G_REGEX_RAW, 0);
    return g_strdup(parts[0] ?: "");
}

static ModuleFit fit_module(const char *path, const char *name)
{
    if (!path)
        return MODULE_UNLIKE;
    g_autofree char *stem = module_stem(path), *unnamed = name_of_unnamed(path);
    g_autofree char *unversioned = g_strconcat(stem, ".so", NULL);
    g_autofree char *absolute = g_canonicalize_filename(name, NULL);
    if (name_ends_in(path, "/", name) || g_str_equal(name, stem) ||
        g_str_equal(name, unversioned) || g_str_equal(path, absolute))
        return MODULE_WHOLE;
    return g_str_equal(name, unnamed) ? MODULE_UNNAMED_CODE : MODULE_UNLIKE;
}

static bool mark_modules(const Profile *profile, const char *name, bool *frames)
{
    g_autofree ModuleFit *fits = g_new(ModuleFit, profile->modules->len);
    for (unsigned i = 0; i < profile->modules->len; i++)
        fits[i] = fit_module(g_array_index(profile->modules, ProfileModule, i).path, name);
    bool any = false;
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        ModuleFit fit = fits[profile_location(profile, frame->location)->module];
        frames[i] = fit == MODULE_WHOLE || (fit == MODULE_UNNAMED_CODE && !frame->function);
        any |= frames[i];
    }
    return any;
}

/* Marks the frames that fit best. */
static Fit mark_fits(const Profile *profile, const Matcher *matcher, bool *frames)
{
    g_autofree Fit *fits = g_new0(Fit, profile->frames->len);
    uint32_t line = matcher_line(matcher);
    Fit best = 0;
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        fits[i] = !line || frame->line == line ? matcher_fit(matcher, frame) : 0;
        best = MAX(best, fits[i]);
    }
    for (uint32_t i = 1; i < profile->frames->len; i++)
        frames[i] = best && fits[i] == best;
    return best;
}

static bool check_one_meaning(const Profile *profile, const Matcher *matcher, const bool *frames,
                              bool is_file, GError **error)
{
    g_autoptr(GHashTable) files = is_file ? file_names_new(profile) : NULL;
    const char *meanings[MOST_LISTED + 1] = {0};
    for (uint32_t i = 1, count = 0; i < profile->frames->len && count < MOST_LISTED; i++) {
        if (!frames[i])
            continue;
        const ProfileFrame *frame = profile_frame(profile, i);
        const char *meaning = is_file ? g_hash_table_lookup(files, frame->file)
                                      : matcher_short_name(matcher, frame->function);
        if (!g_strv_contains(meanings, meaning))
            meanings[count++] = meaning;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)meanings);
    return !meanings[1] ||
           fail(error, "%s is ambiguous; name one of: %s", matcher_name(matcher), list);
}

static bool fail_unknown(const Profile *profile, const Matcher *matcher, const char *name,
                         const char *where, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        const char *module = profile_module_of(profile, frame)->path;
        if (frame->function && g_hash_table_add(seen, (char *)frame->function))
            g_ptr_array_add(names, (char *)matcher_short_name(matcher, frame->function));
        if (module && g_hash_table_add(seen, (char *)module))
            g_ptr_array_add(names, (char *)name_base(module));
    }
    g_autofree char *nearest = name_nearest(name, names);
    if (nearest)
        return fail(error, "no samples in %s in %s; did you mean %s?", name, where, nearest);
    return fail(error, "no samples in %s in %s; profctl report shows what there is", name, where);
}

bool *named_code_find(const Profile *profile, const char *name, const char *where, GError **error)
{
    g_autoptr(Matcher) matcher = matcher_new(name);
    g_autofree bool *frames = g_new0(bool, profile->frames->len);
    g_autofree bool *library = g_new0(bool, profile->frames->len);
    Fit fit = mark_fits(profile, matcher, frames);
    if (fit_is_whole_function(fit))
        return g_steal_pointer(&frames);
    if (mark_modules(profile, name, library))
        return g_steal_pointer(&library);
    bool found = fit ? check_one_meaning(profile, matcher, frames, fit_is_file(fit), error)
                     : fail_unknown(profile, matcher, name, where, error);
    return found ? g_steal_pointer(&frames) : NULL;
}

bool named_code_is_in(const Profile *profile, const char *name)
{
    g_autoptr(Matcher) matcher = matcher_new(name);
    g_autofree bool *frames = g_new0(bool, profile->frames->len);
    return mark_modules(profile, name, frames) || mark_fits(profile, matcher, frames);
}
