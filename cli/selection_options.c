#include "cli/selection_options.h"

#include "analysis/event_names.h"
#include "analysis/named_code.h"
#include "analysis/span_filter.h"
#include "analysis/subject.h"
#include "cli/caller.h"
#include "cli/format.h"
#include "cli/instant.h"
#include "cli/screen.h"
#include "common/clock.h"
#include "common/error.h"

void selection_options_clear(SelectionOptions *options)
{
    store_options_clear(&options->store);
    g_free(options->recording);
    g_free(options->since);
    g_free(options->until);
    g_strfreev(options->pids);
    g_strfreev(options->tids);
    g_free(options->comm);
    g_free(options->unit);
    g_free(options->host);
    g_free(options->state);
    g_free(options->span);
    g_strfreev(options->focus);
    g_strfreev(options->exclude);
    g_strfreev(options->charge);
    g_strfreev(options->own);
    g_strfreev(options->source_directories);
}

static bool check_directories(GStrv directories, GError **error)
{
    for (; directories && *directories; directories++)
        if (!g_file_test(*directories, G_FILE_TEST_IS_DIR))
            return fail_usage(error, "--source-dir %s is not a directory; check the path",
                              *directories);
    return true;
}

static bool check_state(const char *state, GError **error)
{
    return thread_states_parse(state) ||
           fail_usage(error, "unknown state '%s'; --state takes cpu, blocked, runnable or all",
                      state);
}

/* Names are compared with the store's, which are valid text. */
static bool check_names(const char *option, GStrv names, GError **error)
{
    for (; names && *names; names++) {
        if (!**names)
            return fail_usage(error, "%s has an empty name; give it a function or a library",
                              option);
        g_autofree char *bytes = *names;
        *names = g_utf8_make_valid(bytes, -1);
    }
    return true;
}

GStrv selection_options_parse(char **argv, const Usage *usage, const GOptionEntry *verb_entries,
                              SelectionOptions *options, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON", NULL},
        {"recording", 0, 0, text, &options->recording, "Read this recording", "ID|NAME"},
        {"since", 0, 0, text, &options->since, "Read the always-on profile from then", "TIME"},
        {"until", 0, 0, text, &options->until, "Read the always-on profile up to then", "TIME"},
        {"pid", 0, 0, list, &options->pids, "Only these processes", "PID[,PID]"},
        {"tid", 0, 0, list, &options->tids, "Only these threads", "TID[,TID]"},
        {"comm", 0, 0, text, &options->comm, "Only threads or processes of this name", "NAME"},
        {"unit", 0, 0, text, &options->unit, "Only this systemd unit", "UNIT"},
        {"host", 0, 0, text, &options->host, "Only this machine", "HOST"},
        {"state", 0, 0, text, &options->state,
         options->state_help ?: "cpu (default), blocked, runnable or all", "STATE"},
        {"span", 0, 0, text, &options->span, "Only the time inside this span or phase", "NAME"},
        {"focus", 0, 0, list, &options->focus, "Only stacks with this function or library", "NAME"},
        {"exclude", 0, 0, list, &options->exclude, "No stacks with this function or library",
         "NAME"},
        {"charge", 0, 0, list, &options->charge, "Give its self time to its callers", "NAME"},
        {"own", 0, 0, list, &options->own, "Your code is what is under DIR (repeatable)", "DIR"},
        {"source-dir", 0, 0, list, &options->source_directories,
         "Look for sources under DIR (repeatable)", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *store_entries = store_option_entries(&options->store);
    const GOptionEntry *tables[] = {verb_entries, entries + options->without_json, store_entries,
                                    NULL};
    g_auto(GStrv) operands = options_parse(argv, usage, tables, error);
    if (!operands || !check_directories(options->source_directories, error) ||
        !check_state(options->state, error) || !check_names("--focus", options->focus, error) ||
        !check_names("--exclude", options->exclude, error) ||
        !check_names("--charge", options->charge, error))
        return NULL;
    return g_steal_pointer(&operands);
}

static bool parse_ids(const char *option, GStrv lists, GArray **ids, GError **error)
{
    if (!lists)
        return true;
    g_autofree char *joined = g_strjoinv(",", lists);
    g_auto(GStrv) words = g_strsplit(*joined ? joined : ",", ",", 0);
    *ids = g_array_new(false, false, sizeof(uint32_t));
    for (char **word = words; *word; word++) {
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, UINT32_MAX, &number, NULL))
            return fail_usage(error, "'%s' is not an id; %s takes numbers, such as 12 or 12,34",
                              *word, option);
        uint32_t id = number;
        g_array_append_val(*ids, id);
    }
    return true;
}

static bool parse_range(const SelectionOptions *options, SelectionRequest *request, GError **error)
{
    TimeRange *range = &request->range;
    *range = ALL_TIME;
    request->has_range = options->since || options->until;
    if (options->since && !instant_parse(options->since, request->now_ns, &range->start_ns, error))
        return false;
    if (options->until && !instant_parse(options->until, request->now_ns, &range->end_ns, error))
        return false;
    return range->start_ns < range->end_ns ||
           fail_usage(error, "--since %s is not before --until %s; swap or widen them",
                      options->since, options->until);
}

static GStrv absolute_paths(GStrv paths)
{
    GStrv absolute = paths ? g_new0(char *, g_strv_length(paths) + 1) : NULL;
    for (size_t i = 0; paths && paths[i]; i++)
        absolute[i] = g_canonicalize_filename(paths[i], NULL);
    return absolute;
}

/* On standard error, so that it also reaches whoever exports. */
static void warn_of_missing_spans(const Selection *selection, const char *span)
{
    EventHits hits = event_hits(selection->probes, span, SPAN_ROLES);
    if (!hits.unstored)
        return;
    g_autofree char *share = format_rough_share(hits.unstored, hits.hits);
    g_auto(Screen) screen = screen_open(stderr);
    screen_say(&screen, STYLE_WARM,
               "%s of the events of '%s' were counted instead of stored, so --span has only a part "
               "of its time.",
               share, span);
}

Selection *selection_options_read(const SelectionOptions *options, const char *subject,
                                  GError **error)
{
    g_autoptr(GArray) pids = NULL;
    g_autoptr(GArray) tids = NULL;
    if (!parse_ids("--pid", options->pids, &pids, error) ||
        !parse_ids("--tid", options->tids, &tids, error))
        return NULL;
    g_auto(GStrv) own = absolute_paths(options->own);
    g_autofree char *span = options->span ? g_utf8_make_valid(options->span, -1) : NULL;
    SelectionRequest request = {
        .recording = options->recording,
        .filters = {pids, tids, options->comm, options->unit, options->host, options->state, span},
        .mining = {(const char *const *)options->focus, (const char *const *)options->exclude,
                   (const char *const *)options->charge, options->names_may_be_absent},
        .own_directories = (const char *const *)own,
        .may_be_empty = options->may_be_empty,
        .states = options->states,
        .needs_waits = options->needs_waits,
        .timed = options->timed,
        .events = options->events,
        .event_roles = options->event_roles,
        .event_name = options->event_name,
        .caller_uid = caller_uid(),
        .now_ns = clock_now_ns(CLOCK_REALTIME),
        .has_subject = subject ? subject_is_in : NULL,
        .subject = subject,
    };
    if (subject && options->subject_may_be_library)
        request.has_subject = named_code_is_in;
    if (!parse_range(options, &request, error))
        return NULL;
    g_autofree char *path = store_path_choose(&options->store, error);
    Selection *selection = path ? selection_new(path, &request, error) : NULL;
    if (selection && span)
        warn_of_missing_spans(selection, span);
    return selection;
}
