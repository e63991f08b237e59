#include "analysis/names.h"

#define MOST_SUGGESTIONS 3

/* The brackets in "operator<<" or "operator->" open and close nothing. */
static size_t operator_length(const char *start, const char *at)
{
    static const char *const operators[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                            "<=",  ">=",  "->",  "<",   ">"};
    static const char word[] = "operator";
    bool starts_word = at == start || !(g_ascii_isalnum(at[-1]) || at[-1] == '_');
    if (*at != 'o' || !starts_word || !g_str_has_prefix(at, word))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_has_prefix(at + strlen(word), operators[i]))
            return strlen(word) + strlen(operators[i]);
    return 0;
}

/* Template arguments follow a name. Other brackets, as in Rust's "<T as Trait>::f", stay. */
static bool opens_arguments(const char *start, const char *at)
{
    return *at == '<' && at > start && at[-1] != ':' && at[-1] != '(';
}

static GString *without_template_arguments(const char *function)
{
    GString *name = g_string_new(NULL);
    int depth = 0;
    for (const char *at = function; *at;) {
        size_t length = operator_length(function, at) ?: 1;
        if (*at == '<' && (depth > 0 || opens_arguments(function, at))) {
            if (depth++ == 0 && at[-1] == ' ' && name->len > 0)
                g_string_truncate(name, name->len - 1);
        } else if (*at == '>' && depth > 0 && at[-1] != '-') {
            depth--;
        } else if (depth == 0) {
            g_string_append_len(name, at, length);
        }
        at += length;
    }
    return name;
}

static char *rewrite(const char *name)
{
    static struct {
        const char *pattern;
        const char *replacement;
        GRegex *regex;
    } rules[] = {
        {"\\[abi:\\w+\\]|\\(anonymous namespace\\)::|(?<=::)(__cxx11|__1|__detail)::", "", NULL},
        {"\\{lambda\\(.*?\\)(#\\d+)\\}", "{lambda\\1}", NULL},
        {"::operator\\(\\)(\\((?:[^()]++|(?1))*\\))(?: const)?(?=::)", "", NULL},
        {"^__GI_++(?!libc_)(\\w+)$", "\\1", NULL},
        {"^(?:__GI_)?__libc_(?!start_)(\\w+)$", "\\1", NULL},
        {"^__(?:ieee754_)?(\\w+?)_(?:chk_)?(?:sse2|ssse3|sse4_[12]|sse4[12]|avx|avx2|avx512|evex|"
         "evex512|erms|fma|fma4)(?:_\\w+)?$",
         "\\1", NULL},
        {"^__pthread_clockjoin_ex$", "pthread_join", NULL},
        {"^__pthread_mutex_unlock_usercnt$", "pthread_mutex_unlock", NULL},
        {"^cfree$", "free", NULL},
    };
    char *result = g_strdup(name);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!rules[i].regex)
            rules[i].regex = g_regex_new(rules[i].pattern, G_REGEX_RAW, 0, NULL);
        char *next = g_regex_replace(rules[i].regex, result, -1, 0, rules[i].replacement, 0, NULL);
        if (next) {
            g_free(result);
            result = next;
        }
    }
    return result;
}

char *name_short(const char *function)
{
    g_autoptr(GString) bare = without_template_arguments(function);
    g_autofree char *name = rewrite(bare->str);
    /* libc has one body for the two. */
    bool variant = g_str_has_prefix(function, "__");
    if (variant && (g_str_equal(name, "memcpy") || g_str_equal(name, "memmove")))
        return g_strdup("memcpy/memmove");
    return g_strdup(*name ? name : function);
}

char *name_of_unnamed(const char *module)
{
    if (!module)
        return g_strdup("[unknown]");
    return *module == '[' ? g_strdup(module) : g_strdup_printf("[%s]", name_base(module));
}

char *name_of_frame(const Profile *profile, const ProfileFrame *frame)
{
    if (frame->function)
        return name_short(frame->function);
    return name_of_unnamed(profile_module_of(profile, frame)->path);
}

const char *name_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool name_ends_in(const char *whole, const char *separator, const char *end)
{
    if (!g_str_has_suffix(whole, end))
        return false;
    size_t before = strlen(whole) - strlen(end);
    return before == 0 || (before >= strlen(separator) &&
                           g_str_has_prefix(whole + before - strlen(separator), separator));
}

/* The fewest edits that turn `wanted` into some part of `name`, whatever the letter case. */
static size_t distance_within(const char *wanted, const char *name)
{
    size_t length = strlen(wanted), best = length;
    g_autofree char *typed = g_ascii_strdown(wanted, -1), *text = g_ascii_strdown(name, -1);
    /* The last three columns of the table, in turn. Two swapped letters are one edit. */
    g_autofree size_t *columns = g_new0(size_t, 3 * (length + 1));
    for (size_t i = 0; i <= length; i++)
        columns[i] = i;
    for (size_t j = 0; text[j]; j++) {
        const size_t *older = columns + (j + 2) % 3 * (length + 1);
        const size_t *old = columns + j % 3 * (length + 1);
        size_t *edits = columns + (j + 1) % 3 * (length + 1);
        for (size_t i = 1; i <= length; i++) {
            edits[i] = MIN(old[i - 1] + (typed[i - 1] != text[j]), MIN(old[i], edits[i - 1]) + 1);
            if (i > 1 && j > 0 && typed[i - 1] == text[j - 1] && typed[i - 2] == text[j])
                edits[i] = MIN(edits[i], older[i - 2] + 1);
        }
        best = MIN(best, edits[length]);
    }
    return best;
}

typedef struct {
    const char *name;
    size_t distance;
} Suggestion;

static int compare_suggestions(const void *left, const void *right)
{
    const Suggestion *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (int)strlen(a->name) - (int)strlen(b->name) ?: strcmp(a->name, b->name);
}

char *name_nearest(const char *wanted, GPtrArray *names)
{
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(Suggestion));
    for (unsigned i = 0; i < names->len; i++) {
        Suggestion suggestion = {names->pdata[i], distance_within(wanted, names->pdata[i])};
        if (suggestion.distance <= strlen(wanted) / 3)
            g_array_append_val(near, suggestion);
    }
    g_array_sort(near, compare_suggestions);

    const char *chosen[MOST_SUGGESTIONS + 1] = {0};
    for (unsigned i = 0, count = 0; i < near->len && count < MOST_SUGGESTIONS; i++)
        if (!g_strv_contains(chosen, g_array_index(near, Suggestion, i).name))
            chosen[count++] = g_array_index(near, Suggestion, i).name;
    return chosen[0] ? g_strjoinv(", ", (char **)chosen) : NULL;
}
