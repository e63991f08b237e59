#include "analysis/filters.h"

#include "common/error.h"

/* The kernel keeps this much of a thread's name. */
#define COMM_LENGTH 15

static const struct {
    const char *option;
    const char *report; /* the grouping that lists its values */
} kinds[] = {
    {"host", "host"}, {"unit", "unit"}, {"pid", "process"}, {"comm", "thread"}, {"tid", "thread"},
};

static bool has_id(GArray *ids, uint32_t id)
{
    for (unsigned i = 0; ids && i < ids->len; i++)
        if (g_array_index(ids, uint32_t, i) == id)
            return true;
    return !ids;
}

static bool is_comm(const char *wanted, const char *comm)
{
    return comm && (g_str_equal(wanted, comm) ||
                    (strlen(comm) == COMM_LENGTH && g_str_has_prefix(wanted, comm)));
}

static bool is_unit(const char *wanted, const char *unit)
{
    if (!unit || !g_str_has_prefix(unit, wanted))
        return false;
    const char *rest = unit + strlen(wanted);
    return !*rest || g_str_equal(rest, ".service");
}

/* The index in `kinds` of the first filter that stops the thread, or their number if none does. */
static size_t first_failure(const Filters *filters, const ProfileThread *thread)
{
    const bool passes[G_N_ELEMENTS(kinds)] = {
        !filters->host || g_strcmp0(filters->host, thread->host) == 0,
        !filters->unit || is_unit(filters->unit, thread->unit),
        has_id(filters->pids, thread->pid),
        !filters->comm || is_comm(filters->comm, thread->comm) ||
            is_comm(filters->comm, thread->process_comm),
        has_id(filters->tids, thread->tid),
    };
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(kinds) && passes[kind])
        kind++;
    return kind;
}

static char *join_ids(GArray *ids)
{
    if (!ids)
        return NULL;
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < ids->len; i++)
        g_string_append_printf(text, i ? ",%u" : "%u", g_array_index(ids, uint32_t, i));
    return g_string_free(text, false);
}

/* NULL if that filter is not in use. */
static char *value_of(const Filters *filters, size_t kind)
{
    g_autofree char *pids = join_ids(filters->pids), *tids = join_ids(filters->tids);
    const char *values[G_N_ELEMENTS(kinds)] = {filters->host, filters->unit, pids, filters->comm,
                                               tids};
    return g_strdup(values[kind]);
}

static bool fail_empty(const Filters *filters, size_t kind, const char *where, GError **error)
{
    g_autofree char *value = value_of(filters, kind);
    return fail(error, "--%s %s leaves no samples in %s; report --by %s shows what there is",
                kinds[kind].option, value, where, kinds[kind].report);
}

bool filters_match_any(const Filters *filters, const Profile *profile)
{
    /* The blank thread passes only where there are no filters. */
    for (uint32_t i = 0; i < profile->threads->len; i++)
        if (first_failure(filters, profile_thread(profile, i)) == G_N_ELEMENTS(kinds))
            return true;
    return false;
}

bool filters_apply(const Filters *filters, Profile *profile, const char *where, GError **error)
{
    g_autofree uint8_t *failures = g_new(uint8_t, profile->threads->len);
    for (uint32_t i = 0; i < profile->threads->len; i++)
        failures[i] = first_failure(filters, profile_thread(profile, i));

    size_t furthest = 0;
    unsigned kept = 0;
    ProfileTotal *totals = (ProfileTotal *)profile->totals->data;
    for (unsigned i = 0; i < profile->totals->len; i++) {
        furthest = MAX(furthest, failures[totals[i].thread]);
        if (failures[totals[i].thread] == G_N_ELEMENTS(kinds))
            totals[kept++] = totals[i];
    }
    g_array_set_size(profile->totals, kept);
    return furthest == G_N_ELEMENTS(kinds) || fail_empty(filters, furthest, where, error);
}

/* Keeps the rows whose thread, at that offset in them, passes. */
static void keep_rows(GArray *rows, size_t thread_offset, const bool *passes)
{
    size_t row_bytes = g_array_get_element_size(rows);
    unsigned kept = 0;
    for (unsigned i = 0; i < rows->len; i++) {
        const char *row = rows->data + i * row_bytes;
        if (passes[G_STRUCT_MEMBER(uint32_t, row, thread_offset)])
            memmove(rows->data + kept++ * row_bytes, row, row_bytes);
    }
    g_array_set_size(rows, kept);
}

void filters_apply_to_events(const Filters *filters, const Profile *profile, Probes *probes)
{
    g_autofree bool *passes = g_new(bool, profile->threads->len);
    g_autoptr(GHashTable) processes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        const ProfileThread *thread = profile_thread(profile, i);
        passes[i] = first_failure(filters, thread) == G_N_ELEMENTS(kinds);
        if (passes[i])
            g_hash_table_add(processes, (void *)&thread->process_id);
    }
    keep_rows(probes->events, offsetof(Event, thread), passes);
    keep_rows(probes->spans, offsetof(Span, thread), passes);
    for (uint32_t i = 0; i < profile->threads->len; i++)
        passes[i] = g_hash_table_contains(processes, &profile_thread(profile, i)->process_id);
    keep_rows(probes->phases, offsetof(Span, thread), passes);
}

const char *filters_voiding_calls(const GArray *applied)
{
    /* A `record` is of one host. */
    static const char *const harmless[] = {"state", "host", "charge", NULL};
    for (unsigned i = 0; i < applied->len; i++) {
        const char *option = g_array_index(applied, AppliedFilter, i).option;
        if (!g_strv_contains(harmless, option))
            return option;
    }
    return NULL;
}

static void applied_filter_clear(void *filter)
{
    g_free(((AppliedFilter *)filter)->value);
}

static void list_values(GArray *list, const char *option, const char *const *values)
{
    for (; values && *values; values++)
        g_array_append_vals(list, &(AppliedFilter){option, g_utf8_make_valid(*values, -1)}, 1);
}

GArray *filters_list(const Filters *filters, const Mining *mining)
{
    GArray *list = g_array_new(false, false, sizeof(AppliedFilter));
    g_array_set_clear_func(list, applied_filter_clear);
    list_values(list, "state", (const char *[]){filters->state, NULL});
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *value = value_of(filters, kind);
        list_values(list, kinds[kind].option, (const char *[]){value, NULL});
    }
    list_values(list, "span", (const char *[]){filters->span, NULL});
    list_values(list, "focus", mining->focus);
    list_values(list, "exclude", mining->exclude);
    list_values(list, "charge", mining->charge);
    return list;
}

static bool is_under(const char *path, const char *const *directories)
{
    for (; path && *directories; directories++) {
        size_t length = strlen(*directories);
        if (g_str_has_prefix(path, *directories) &&
            (path[length] == '/' || !path[length] || g_str_equal(*directories, "/")))
            return true;
    }
    return false;
}

bool filters_set_own(const char *const *directories, Profile *profile)
{
    bool any = false;
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        ProfileFrame *frame = &g_array_index(profile->frames, ProfileFrame, i);
        frame->own = is_under(frame->file ?: profile_module_of(profile, frame)->path, directories);
        any |= frame->own;
    }
    return any;
}
