#include "cli/record/places/search.h"

#include "analysis/names.h"
#include "common/error.h"
#include "common/log.h"
#include "symbolizer/paths.h"

enum {
    MOST_REMARKS = 5,
};

PlaceAnswer *place_search_ask(const PlaceSearch *search, ScopeBinary *binary,
                              const PlaceQuestion *question, GError **error)
{
    PlaceAnswer *answer = reader_find_places(search->scope->reader, &binary->held, question, error);
    if (!answer)
        g_prefix_error(error, "cannot look for %s in %s: ", search->place->written, binary->path);
    return answer;
}

static void remark(PlaceSearch *search, const char *subject, const PlaceName *name)
{
    char *text =
        g_strdup_printf(name->is_caveat ? "%s: %s" : "%s is left out: %s", subject, name->problem);
    if (!g_hash_table_add(search->said, text))
        return;
    if (g_hash_table_size(search->said) <= MOST_REMARKS)
        log_message("%s", text);
}

/* A glob's names are those of functions. */
static void attach_caveat(const PlaceSearch *search, GArray *sites, const char *subject,
                          const PlaceName *name)
{
    for (size_t i = 0; i < sites->len; i++) {
        ProbeSite *site = &g_array_index(sites, ProbeSite, i);
        if (!site->caveat && (!search->is_glob || g_strcmp0(site->function, name->name) == 0))
            site->caveat = g_strdup_printf("%s: %s", subject, name->problem);
    }
}

bool place_search_take(PlaceSearch *search, const ScopeBinary *binary, PlaceAnswer *answer,
                       GError **error)
{
    for (size_t i = 0; i < answer->names->len; i++) {
        const PlaceName *name = &g_array_index(answer->names, PlaceName, i);
        if (name->problem && !name->is_caveat && !search->is_glob)
            return fail(error, "cannot probe %s: %s", search->place->written, name->problem);
    }
    if (search->sites->len + answer->sites->len > MAX_PROBE_SITES)
        return fail(error,
                    "with %s there are more than %d instructions to probe, which is the limit; ask "
                    "for fewer",
                    search->place->written, MAX_PROBE_SITES);
    for (size_t i = 0; i < answer->names->len; i++) {
        const PlaceName *name = &g_array_index(answer->names, PlaceName, i);
        g_autofree char *subject =
            search->is_glob ? name_short(name->name) : g_strdup(search->place->written);
        if (name->problem)
            remark(search, subject, name);
        if (name->problem && name->is_caveat)
            attach_caveat(search, answer->sites, subject, name);
    }
    unsigned index = 0;
    g_ptr_array_find(search->scope->binaries, binary, &index);
    size_t count;
    g_autofree ProbeSite *sites = g_array_steal(answer->sites, &count);
    for (size_t i = 0; i < count; i++)
        sites[i].binary = index;
    g_array_append_vals(search->sites, sites, count);
    return true;
}

bool place_search_refuse(const PlaceSearch *search, const char *what, const char *nearest,
                         const char *remedy, GError **error)
{
    const ScopeBinary *first = search->binaries->pdata[0];
    return fail(error, "there is no %s %s in %s%s; %s%s", what, search->place->subject,
                name_base(first->path), search->binaries->len > 1 ? " or its libraries" : "",
                nearest ? "the nearest: " : remedy, nearest ?: "");
}

bool place_search_list(const PlaceSearch *search, PlaceTask task, bool is_system, GPtrArray *names,
                       GError **error)
{
    for (size_t i = 0; i < search->binaries->len; i++) {
        ScopeBinary *binary = search->binaries->pdata[i];
        if (binary->links->is_system != is_system)
            continue;
        g_autoptr(PlaceAnswer) answer =
            place_search_ask(search, binary, &(PlaceQuestion){.task = task}, error);
        if (!answer)
            return false;
        for (size_t j = 0; j < answer->names->len; j++)
            g_ptr_array_add(names,
                            g_steal_pointer(&g_array_index(answer->names, PlaceName, j).name));
    }
    return true;
}

static bool search_usdt(PlaceSearch *search, GError **error)
{
    size_t before = search->sites->len;
    const PlaceQuestion question = {
        .task = FIND_USDT, .role = search->role, .text = search->place->subject};
    for (size_t i = 0; i < search->binaries->len; i++) {
        ScopeBinary *binary = search->binaries->pdata[i];
        g_autoptr(PlaceAnswer) answer = place_search_ask(search, binary, &question, error);
        if (!answer || !place_search_take(search, binary, answer, error))
            return false;
    }
    if (search->sites->len > before)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!place_search_list(search, LIST_USDTS, false, names, error) ||
        !place_search_list(search, LIST_USDTS, true, names, error))
        return false;
    g_autofree char *nearest = name_nearest(search->place->subject, names);
    return place_search_refuse(search, "USDT probe", nearest, "readelf -n lists those of a binary",
                               error);
}

/* Sets *chosen to the one of the paths that the place names, if any. */
static bool choose_file(const PlaceSearch *search, const GPtrArray *paths, const char **chosen,
                        GError **error)
{
    g_autofree char *end = path_normalize(search->place->subject);
    g_autofree char *real = realpath(search->place->subject, NULL);
    const char *other = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_strcmp0(path, real) == 0) {
            *chosen = path;
            return true;
        }
        if (!name_ends_in(path, "/", end) || g_strcmp0(path, *chosen) == 0)
            continue;
        if (!*chosen || (path_is_system_source(*chosen) && !path_is_system_source(path))) {
            *chosen = path;
            other = NULL;
        } else if (path_is_system_source(*chosen) == path_is_system_source(path)) {
            other = path;
        }
    }
    return !other || fail(error, "%s could be %s or %s; give more of its path",
                          search->place->subject, *chosen, other);
}

static bool refuse_line(const Place *place, const uint32_t nearest[2], GError **error)
{
    if (nearest[0] && nearest[1])
        return fail(error, "%s has no code; the nearest lines that do are %u and %u",
                    place->written, nearest[0], nearest[1]);
    if (nearest[0] || nearest[1])
        return fail(error, "%s has no code; the nearest line that does is %u", place->written,
                    nearest[0] ?: nearest[1]);
    return fail(error, "%s has no code, nor has any line of that file; probe a line that uses it",
                place->written);
}

static bool find_line(PlaceSearch *search, const char *path, bool is_system, GError **error)
{
    const PlaceQuestion question = {
        .task = FIND_LINE, .role = search->role, .text = path, .line = search->place->line};
    size_t before = search->sites->len;
    uint32_t nearest[2] = {0};
    for (size_t i = 0; i < search->binaries->len; i++) {
        ScopeBinary *binary = search->binaries->pdata[i];
        if (binary->links->is_system != is_system)
            continue;
        g_autoptr(PlaceAnswer) answer = place_search_ask(search, binary, &question, error);
        if (!answer || !place_search_take(search, binary, answer, error))
            return false;
        for (size_t j = 0; j < answer->names->len; j++) {
            uint32_t line = g_array_index(answer->names, PlaceName, j).id;
            if (line < question.line)
                nearest[0] = MAX(nearest[0], line);
            else
                nearest[1] = MIN(nearest[1] ?: line, line);
        }
    }
    return search->sites->len > before || refuse_line(search->place, nearest, error);
}

/* The system's libraries are read only if no other binary has the file. */
static bool search_line(PlaceSearch *search, GError **error)
{
    g_autoptr(GPtrArray) own_names = g_ptr_array_new_with_free_func(g_free);
    for (int is_system = 0; is_system <= 1; is_system++) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        const char *path = NULL;
        if (!place_search_list(search, LIST_FILES, is_system, paths, error) ||
            !choose_file(search, paths, &path, error))
            return false;
        if (path)
            return find_line(search, path, is_system, error);
        for (size_t i = 0; !is_system && i < paths->len; i++)
            g_ptr_array_add(own_names, g_strdup(name_base(paths->pdata[i])));
    }
    g_autofree char *nearest = name_nearest(name_base(search->place->subject), own_names);
    return place_search_refuse(search, "source file", nearest,
                               own_names->len ? "add @BINARY if it is in another"
                                              : "it has no line information, so rebuild it with -g",
                               error);
}

static bool choose_binaries(PlaceSearch *search, GError **error)
{
    const char *named = search->place->binary;
    for (size_t i = 0; i < search->scope->binaries->len; i++) {
        ScopeBinary *binary = search->scope->binaries->pdata[i];
        if (binary->is_in_target && (!named || name_ends_in(binary->path, "/", named) ||
                                     g_strcmp0(binary->links->soname, named) == 0))
            g_ptr_array_add(search->binaries, binary);
    }
    if (search->binaries->len > 0)
        return true;
    if (!named)
        return fail(
            error, "the target has no x86-64 program that can be read; write %s@BINARY to name one",
            search->place->written);
    ScopeBinary *binary = scope_add_path(search->scope, named);
    if (binary)
        g_ptr_array_add(search->binaries, binary);
    return binary ||
           fail(error, "%s is no x86-64 program or library that can be read; check its path",
                named);
}

bool place_search_run(PlaceSearch *search, GError **error)
{
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search->binaries = binaries;
    search->said = said;
    PlaceKind kind = search->place->kind;
    if (!choose_binaries(search, error) ||
        !(kind == PLACE_USDT   ? search_usdt
          : kind == PLACE_LINE ? search_line
                               : place_search_functions)(search, error))
        return false;
    if (g_hash_table_size(said) > MOST_REMARKS)
        log_message("%s: %u more such remarks; name a function to see its own",
                    search->place->written, g_hash_table_size(said) - MOST_REMARKS);
    return true;
}
