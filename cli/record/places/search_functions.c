/* Chooses the functions that a name or a glob means, among those of all binaries. */
#include "cli/record/places/search.h"

#include "analysis/names.h"
#include "common/error.h"

#include <fnmatch.h>

/* Only the best that occurs is probed. */
typedef enum {
    MATCH_NONE,
    MATCH_GLOB,
    MATCH_OWN_GLOB,
    MATCH_END,
    MATCH_WHOLE,
    MATCH_OWN_END,
    MATCH_OWN_WHOLE,
} Match;

typedef struct {
    ScopeBinary *binary;
    bool exported_only;
    GArray *ids;
} Choice;

typedef struct {
    PlaceSearch *search;
    Match best;
    GArray *choices; /* of Choice */
} Chooser;

static void choice_clear(void *choice)
{
    g_array_unref(((Choice *)choice)->ids);
}

static bool is_pattern(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

static Match match(const char *wanted, const PlaceName *function)
{
    g_autofree char *brief = name_short(function->name);
    const char *const names[] = {function->name, brief, function->symbol, NULL};
    if (g_str_has_prefix(wanted, "::"))
        return g_strv_contains(names, wanted + strlen("::")) ? MATCH_WHOLE : MATCH_NONE;
    /* The short name of one of libc's variants is that of the function which picks among them. */
    bool is_variant = g_str_has_prefix(function->name, "__") && !strstr(function->name, "::");
    if (g_strv_contains(names, wanted) &&
        !(is_variant && g_str_equal(brief, wanted) && !g_str_equal(brief, function->name)))
        return function->own ? MATCH_OWN_WHOLE : MATCH_WHOLE;
    for (size_t i = 0; i < (is_variant ? 1 : 2); i++)
        if (name_ends_in(names[i], "::", wanted) || name_ends_in(names[i], ".", wanted))
            return function->own ? MATCH_OWN_END : MATCH_END;
    for (size_t i = 0; i < (is_variant ? 1 : 2) && is_pattern(wanted); i++)
        if (fnmatch(wanted, names[i], 0) == 0)
            return function->own ? MATCH_OWN_GLOB : MATCH_GLOB;
    return MATCH_NONE;
}

/* The longest word that any match must hold, which spares the worker from listing the rest. */
static char *longest_word(const char *wanted)
{
    const char *best = wanted, *end = wanted + strcspn(wanted, "[");
    size_t best_length = 0;
    for (const char *at = wanted; at < end; at++) {
        size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length > best_length) {
            best = at;
            best_length = length;
        }
        at += length;
    }
    return g_strndup(best, best_length);
}

static bool consider(Chooser *chooser, ScopeBinary *binary, bool exported_only, GError **error)
{
    const char *wanted = chooser->search->place->subject;
    g_autofree char *word = longest_word(wanted);
    const PlaceQuestion question = {
        .task = LIST_FUNCTIONS, .exported_only = exported_only, .text = word};
    g_autoptr(PlaceAnswer) answer = place_search_ask(chooser->search, binary, &question, error);
    GArray *ids = NULL;
    for (size_t i = 0; answer && i < answer->names->len; i++) {
        const PlaceName *function = &g_array_index(answer->names, PlaceName, i);
        Match quality = match(wanted, function);
        if (quality > chooser->best) {
            chooser->best = quality;
            g_array_set_size(chooser->choices, 0);
            ids = NULL;
        }
        if (quality == MATCH_NONE || quality < chooser->best)
            continue;
        if (!ids) {
            ids = g_array_new(false, false, sizeof(uint32_t));
            g_array_append_vals(chooser->choices, &(Choice){binary, exported_only, ids}, 1);
        }
        g_array_append_val(ids, function->id);
    }
    return answer != NULL;
}

static bool consider_all(Chooser *chooser, bool is_system, bool exported_only, GError **error)
{
    const GPtrArray *binaries = chooser->search->binaries;
    for (size_t i = 0; i < binaries->len; i++) {
        ScopeBinary *binary = binaries->pdata[i];
        if (binary->links->is_system == is_system &&
            !consider(chooser, binary, exported_only, error))
            return false;
    }
    return true;
}

/* The user's binaries, then what the system's export, and only then the insides of those. */
static bool choose(Chooser *chooser, GError **error)
{
    if (!consider_all(chooser, false, false, error))
        return false;
    if (chooser->best >= MATCH_OWN_END || chooser->best == MATCH_OWN_GLOB)
        return true;
    return consider_all(chooser, true, true, error) &&
           (chooser->best != MATCH_NONE || consider_all(chooser, true, false, error));
}

static char *find_nearest(const PlaceSearch *search, bool is_system)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < search->binaries->len; i++) {
        ScopeBinary *binary = search->binaries->pdata[i];
        if (binary->links->is_system != is_system)
            continue;
        const PlaceQuestion question = {.task = LIST_FUNCTIONS, .exported_only = is_system};
        g_autoptr(PlaceAnswer) answer = place_search_ask(search, binary, &question, NULL);
        for (size_t j = 0; answer && j < answer->names->len; j++) {
            const PlaceName *function = &g_array_index(answer->names, PlaceName, j);
            if (function->own || is_system)
                g_ptr_array_add(names, name_short(function->name));
        }
    }
    return name_nearest(search->place->subject, names);
}

static bool has_parameters(const char *wanted)
{
    return g_regex_match_simple("(?<!operator)\\([^()]*\\)[ a-z&]*$|\\)\\)[ a-z&]*$", wanted,
                                G_REGEX_RAW, 0);
}

static bool refuse(const PlaceSearch *search, GError **error)
{
    const char *wanted = search->place->subject;
    if (has_parameters(wanted))
        return fail(error,
                    "%s has parameters, which are no part of a function's name; leave them out, or "
                    "give one overload's symbol",
                    wanted);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!place_search_list(search, LIST_FILES, false, files, error))
        return false;
    for (size_t i = 0; i < files->len; i++)
        if (name_ends_in(files->pdata[i], "/", name_base(wanted)))
            return fail(error, "%s is a source file, not a function; write %s%s:LINE", wanted,
                        search->role == PROBE_COUNT ? "--probe NAME=" : "", wanted);
    g_autofree char *nearest = find_nearest(search, false) ?: find_nearest(search, true);
    return place_search_refuse(search, "function", nearest,
                               files->len ? "name one that has code, not a variable, type or "
                                            "macro, or add @BINARY if it is in another"
                                          : "build it with -g, or add @BINARY if it is in another",
                               error);
}

bool place_search_functions(PlaceSearch *search, GError **error)
{
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Choice));
    g_array_set_clear_func(choices, choice_clear);
    Chooser chooser = {search, MATCH_NONE, choices};
    if (!choose(&chooser, error))
        return false;
    if (chooser.best == MATCH_NONE)
        return refuse(search, error);

    size_t before = search->sites->len;
    search->is_glob = chooser.best <= MATCH_OWN_GLOB;
    for (size_t i = 0; i < choices->len; i++) {
        const Choice *choice = &g_array_index(choices, Choice, i);
        const PlaceQuestion question = {
            .task = search->wants_frames ? FIND_FRAMES : FIND_ENTRIES,
            .role = search->role,
            .exported_only = choice->exported_only,
            .ids = (const uint32_t *)choice->ids->data,
            .id_count = choice->ids->len,
        };
        g_autoptr(PlaceAnswer) answer = place_search_ask(search, choice->binary, &question, error);
        if (!answer || !place_search_take(search, choice->binary, answer, error))
            return false;
    }
    return search->sites->len > before ||
           fail(error,
                "cannot probe %s: no instruction of it is left to probe; keep it from being "
                "inlined, or probe its caller",
                search->place->written);
}
