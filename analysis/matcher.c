#include "analysis/matcher.h"

#include "analysis/names.h"

typedef enum {
    FUNCTION_UNLIKE,
    FUNCTION_END,
    FUNCTION_WHOLE,
    FUNCTION_FITS,
} FunctionFit;

typedef enum {
    FILE_UNLIKE,
    FILE_LONGER, /* the stored path is relative, and an end of the given one */
    FILE_END,
    FILE_FROM_HERE,
    FILE_WHOLE,
} FileFit;

typedef struct {
    char *typed;
    char *absolute; /* from the current directory */
} Path;

struct Matcher {
    Path whole;
    Path file; /* this and `function` are the halves of FILE:FUNCTION, or NULL */
    char *function;
    char *without_parameters; /* of the whole, as perf and gdb add them to a function's name */
    uint32_t line;
    GHashTable *short_names; /* by full name */
};

static Path path_make(const char *name)
{
    return (Path){g_strdup(g_str_has_prefix(name, "./") ? name + 2 : name),
                  g_canonicalize_filename(name, NULL)};
}

Matcher *matcher_new(const char *name)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->short_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(GStrv) around_line =
        g_regex_split_simple("(?<=[^:])(?::\\d+)+:?$", name, G_REGEX_RAW, 0);
    matcher->whole = path_make(around_line[0] ?: name);
    if (around_line[0] && around_line[1])
        matcher->line = g_ascii_strtoull(name + strlen(around_line[0]) + 1, NULL, 10);
    g_auto(GStrv) halves =
        g_regex_split_simple("(?<=[^:]):([^:].*)", matcher->whole.typed, G_REGEX_RAW, 0);
    if (g_strv_length(halves) > 1) {
        matcher->file = path_make(halves[0]);
        matcher->function = g_strdup(halves[1]);
    }
    g_auto(GStrv) around_parameters = g_regex_split_simple(
        "(?<=.)(\\((?:[^()]++|(?1))*\\))( const)?$", matcher->whole.typed, G_REGEX_RAW, 0);
    if (g_strv_length(around_parameters) > 1)
        matcher->without_parameters = g_strdup(around_parameters[0]);
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    g_free(matcher->whole.typed);
    g_free(matcher->whole.absolute);
    g_free(matcher->file.typed);
    g_free(matcher->file.absolute);
    g_free(matcher->function);
    g_free(matcher->without_parameters);
    g_hash_table_unref(matcher->short_names);
    g_free(matcher);
}

const char *matcher_name(const Matcher *matcher)
{
    return matcher->whole.typed;
}

uint32_t matcher_line(const Matcher *matcher)
{
    return matcher->line;
}

const char *matcher_short_name(const Matcher *matcher, const char *function)
{
    char *name = g_hash_table_lookup(matcher->short_names, function);
    if (!name)
        g_hash_table_insert(matcher->short_names, (char *)function, name = name_short(function));
    return name;
}

static FileFit fit_file(const Path *path, const char *file)
{
    if (!file || !path->typed)
        return FILE_UNLIKE;
    if (g_str_equal(file, path->typed))
        return FILE_WHOLE;
    if (g_str_equal(file, path->absolute))
        return FILE_FROM_HERE;
    if (name_ends_in(file, "/", path->typed))
        return FILE_END;
    return name_ends_in(path->absolute, "/", file) ? FILE_LONGER : FILE_UNLIKE;
}

/* Go writes "net/http.(*Server).Serve". */
static bool ends_function(const char *function, const char *end)
{
    return name_ends_in(function, "::", end) || name_ends_in(function, ".", end) ||
           name_ends_in(function, "/", end);
}

static FunctionFit fit_function(const Matcher *matcher, const char *name, const ProfileFrame *frame)
{
    if (!name || !frame->function)
        return FUNCTION_UNLIKE;
    const char *short_name = matcher_short_name(matcher, frame->function);
    bool copies = g_str_equal(short_name, "memcpy/memmove") &&
                  (g_str_equal(name, "memcpy") || g_str_equal(name, "memmove"));
    if (copies || g_str_equal(frame->function, name) || g_str_equal(short_name, name) ||
        g_strcmp0(frame->symbol, name) == 0)
        return FUNCTION_WHOLE;
    bool ends = ends_function(frame->function, name) || ends_function(short_name, name);
    return ends ? FUNCTION_END : FUNCTION_UNLIKE;
}

Fit matcher_fit(const Matcher *matcher, const ProfileFrame *frame)
{
    FileFit file = fit_file(&matcher->whole, frame->file);
    if (file)
        return file * FUNCTION_FITS;
    file = fit_file(&matcher->file, frame->file);
    FunctionFit function = file ? fit_function(matcher, matcher->function, frame) : FUNCTION_UNLIKE;
    if (function)
        return file * FUNCTION_FITS + function;
    return fit_function(matcher, matcher->whole.typed, frame)
               ?: fit_function(matcher, matcher->without_parameters, frame);
}

bool fit_is_file(Fit fit)
{
    return fit && fit % FUNCTION_FITS == FUNCTION_UNLIKE;
}

bool fit_is_whole_function(Fit fit)
{
    return fit == FUNCTION_WHOLE;
}
