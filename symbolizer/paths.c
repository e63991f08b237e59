#include "symbolizer/paths.h"

#include <glib.h>

char *path_join(const char *directory, const char *name)
{
    if (!directory || g_path_is_absolute(name))
        return g_strdup(name);
    return g_build_filename(directory, name, NULL);
}

char *path_normalize(const char *path)
{
    if (g_path_is_absolute(path))
        return g_canonicalize_filename(path, "/");

    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    g_autofree char **kept = g_new0(char *, g_strv_length(steps) + 1);
    size_t count = 0;
    for (char **step = steps; *step; step++) {
        if (g_str_equal(*step, "..") && count > 0 && !g_str_equal(kept[count - 1], ".."))
            kept[--count] = NULL;
        else if (**step && !g_str_equal(*step, "."))
            kept[count++] = *step;
    }
    return g_strjoinv("/", kept);
}

static bool matches_any(const char *path, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, path))
            return true;
    return false;
}

bool path_is_system_library(const char *path)
{
    static const char *const patterns[] = {
        "/lib/*", "/lib32/*", "/lib64/*", "/usr/lib/*", "/usr/lib32/*", "/usr/lib64/*", NULL,
    };
    return matches_any(path, patterns);
}

bool path_is_system_source(const char *path)
{
    static const char *const patterns[] = {
        "/usr/include/*",
        "/usr/lib/*",
        "/usr/lib64/*",
        /* gcc and clang, wherever they are installed, and the sources of their static libraries */
        "*/include/c++/*",
        "*/lib/gcc/*",
        "*/lib/clang/*",
        "*/libstdc++-v3/*",
        "*/libgcc/*",
        "*/libgfortran/*",
        "*/libgomp/*",
        "*/compiler-rt/lib/*",
        "*sysdeps/x86_64/*",
        "*sysdeps/unix/*",
        /* Rust's standard library, and the crates that are built into it */
        "/rustc/*",
        "/rust/deps/*",
        "/cargo/registry/*",
        "/usr/src/rustc-*",
        "*/lib/rustlib/*",
        /* GOROOT */
        "/usr/share/go*/src/*",
        "/usr/local/go/src/*",
        NULL,
    };
    return matches_any(path, patterns);
}
