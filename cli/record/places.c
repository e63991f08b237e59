#include "cli/record/places.h"

#include "cli/record/places/search.h"
#include "common/fd.h"
#include "common/log.h"

static GArray *parse(const PlaceOptions *options, GError **error)
{
    g_autoptr(GArray) wishes = wishes_new();
    return wishes_parse(wishes, WISH_COUNT, options->counts, error) &&
                   wishes_parse(wishes, WISH_PROBE, options->probes, error) &&
                   wishes_parse(wishes, WISH_SPAN, options->spans, error)
               ? g_steal_pointer(&wishes)
               : NULL;
}

bool places_check(const PlaceOptions *options, GError **error)
{
    g_autoptr(GArray) wishes = parse(options, error);
    return wishes != NULL;
}

static Places *places_new(void)
{
    Places *places = g_new(Places, 1);
    *places =
        (Places){g_array_new(false, false, sizeof(int)), g_ptr_array_new_with_free_func(g_free),
                 g_array_new(false, false, sizeof(ProbeSite))};
    g_array_set_clear_func(places->fds, (GDestroyNotify)fd_clear);
    g_array_set_clear_func(places->sites, (GDestroyNotify)probe_site_clear);
    return places;
}

void places_free(Places *places)
{
    g_array_unref(places->fds);
    g_ptr_array_unref(places->paths);
    g_array_unref(places->sites);
    g_free(places);
}

static bool add_place(GArray *sites, Scope *scope, const Wish *wish, size_t index, GError **error)
{
    PlaceSearch search = {
        .scope = scope,
        .place = &wish->places[index],
        .role = wish->kind == WISH_COUNT   ? PROBE_COUNT
                : wish->kind == WISH_PROBE ? PROBE_MARK
                : index == 0               ? PROBE_SPAN_START
                                           : PROBE_SPAN_END,
        .wants_frames = wish->kind == WISH_SPAN && wish->place_count == 1,
        .sites = sites,
    };
    size_t first = sites->len;
    bool is_found = place_search_run(&search, error);
    for (size_t i = first; i < sites->len; i++) {
        ProbeSite *site = &g_array_index(sites, ProbeSite, i);
        g_free(site->name);
        site->name = g_strdup(wish->name);
    }
    return is_found;
}

/* A span from a place to itself, or back to an earlier line, lasts until the next time round. */
static bool ends_first(const Wish *wish)
{
    const Place *start = &wish->places[0], *end = &wish->places[1];
    return wish->place_count == 2 && g_str_equal(start->subject, end->subject) &&
           end->line <= start->line;
}

static bool add_wish(GArray *sites, Scope *scope, const Wish *wish, GError **error)
{
    size_t first = ends_first(wish);
    return add_place(sites, scope, wish, first, error) &&
           (wish->place_count == 1 || add_place(sites, scope, wish, !first, error));
}

/* Equal for sites that would report the same thing. A call is counted once under whatever name, and
 * the spans of two functions nest even where they share an instruction. */
static char *site_key(const Wish *wish, const ProbeSite *site)
{
    bool is_of_call = wish->kind != WISH_PROBE && wish->place_count == 1;
    return g_strdup_printf("%u %" G_GUINT64_FORMAT " %d %s\n%s", site->binary, site->offset,
                           site->role, wish->kind == WISH_COUNT ? "" : site->name,
                           is_of_call && site->function ? site->function : "");
}

/* Drops those of the wish's sites, from `first` on, that an earlier wish has. One wish may have an
 * instruction twice, for two runs. */
static void drop_repeated_sites(GArray *sites, size_t first, const Wish *wish, GHashTable *owners)
{
    for (size_t i = first; i < sites->len; i++) {
        char *key = site_key(wish, &g_array_index(sites, ProbeSite, i));
        const Wish *owner = g_hash_table_lookup(owners, key) ?: wish;
        g_hash_table_insert(owners, key, (Wish *)owner);
        if (owner != wish)
            g_array_remove_index(sites, i--);
    }
}

static bool is_same_wish(const Wish *a, const Wish *b)
{
    return a->kind == b->kind && g_str_equal(a->name, b->name) &&
           g_str_equal(a->places[0].written, b->places[0].written) &&
           g_strcmp0(a->places[1].written, b->places[1].written) == 0;
}

static bool is_repeated(const GArray *wishes, size_t index)
{
    const Wish *all = (const Wish *)wishes->data;
    for (size_t i = 0; i < index; i++)
        if (is_same_wish(&all[i], &all[index]))
            return true;
    return false;
}

static void add_marks(GArray *sites, Scope *scope)
{
    for (uint32_t i = 0; i < scope->binaries->len; i++) {
        ScopeBinary *binary = scope->binaries->pdata[i];
        if (!binary->links->has_marks)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(PlaceAnswer) answer = reader_find_places(
            scope->reader, &binary->held, &(PlaceQuestion){.task = FIND_MARKS}, &error);
        if (!answer)
            log_message("the probes of profd.h in %s are left out: %s", binary->path,
                        error->message);
        for (size_t j = 0; answer && j < answer->sites->len; j++) {
            ProbeSite *site = &g_array_index(answer->sites, ProbeSite, j);
            if (!site->name)
                continue;
            site->binary = i;
            site->is_optional = true;
            g_array_append_val(sites, *site);
            *site = (ProbeSite){0};
        }
    }
}

/* Renumbers the sites' binaries, from the scope's to those that have a site. */
static void take_binaries(Places *places, Scope *scope)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, scope->binaries->len);
    for (size_t i = 0; i < places->sites->len; i++) {
        ProbeSite *site = &g_array_index(places->sites, ProbeSite, i);
        ScopeBinary *binary = scope->binaries->pdata[site->binary];
        if (binary->held.fd >= 0) {
            int fd = g_steal_fd(&binary->held.fd);
            numbers[site->binary] = places->fds->len;
            g_array_append_val(places->fds, fd);
            g_ptr_array_add(places->paths, g_strdup(binary->path));
        }
        site->binary = numbers[site->binary];
    }
}

static Places *places_in_scope(const PlaceOptions *options, Scope *scope, GError **error)
{
    g_autoptr(Places) places = places_new();
    g_autoptr(GArray) wishes = parse(options, error);
    if (!wishes)
        return NULL;
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < wishes->len; i++) {
        const Wish *wish = &g_array_index(wishes, Wish, i);
        size_t first = places->sites->len;
        if (!is_repeated(wishes, i) && !add_wish(places->sites, scope, wish, error))
            return NULL;
        drop_repeated_sites(places->sites, first, wish, owners);
    }
    add_marks(places->sites, scope);
    take_binaries(places, scope);
    return g_steal_pointer(&places);
}

Places *places_in_command(const PlaceOptions *options, char *const *command, GError **error)
{
    g_autoptr(Scope) scope = scope_new(error);
    if (!scope)
        return NULL;
    scope_add_command(scope, command);
    return places_in_scope(options, scope, error);
}

Places *places_in_processes(const PlaceOptions *options, const GArray *pids, GError **error)
{
    g_autoptr(Scope) scope = scope_new(error);
    return scope && scope_add_processes(scope, pids, error) ? places_in_scope(options, scope, error)
                                                            : NULL;
}
