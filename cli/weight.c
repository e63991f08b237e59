#include "cli/weight.h"

#include "cli/format.h"

/* For an event that only a later release knows. */
static const SampledEvent unknown_event = {
    .singular = "event", .plural = "events", .heading = "EVENTS"};

static const SampledEvent *event_of(const Recording *recording)
{
    return sampled_event_find(recording->event, NULL) ?: &unknown_event;
}

char *weight_format(const Recording *recording, int64_t weight)
{
    if (recording_counts_time(recording))
        return format_duration(weight);
    const SampledEvent *event = event_of(recording);
    g_autofree char *count = format_count(weight);
    return g_strconcat(count, " ", weight == 1 ? event->singular : event->plural, NULL);
}

char *weight_format_total(const Recording *recording, int64_t weight)
{
    g_autofree char *text = weight_format(recording, weight);
    return g_strconcat(text, recording_counts_time(recording) ? " CPU" : "", NULL);
}

const char *weight_noun(const Recording *recording)
{
    return event_of(recording)->plural;
}

const char *weight_heading(const Recording *recording)
{
    return event_of(recording)->heading;
}

CellKind weight_cell(const Recording *recording)
{
    return recording_counts_time(recording) ? CELL_DURATION : CELL_COUNT;
}

const char *weight_type(const Recording *recording)
{
    return recording_counts_time(recording) ? "cpu" : recording->event;
}

const char *weight_unit(const Recording *recording)
{
    return recording_counts_time(recording) ? "nanoseconds" : "count";
}

typedef struct {
    const char *words;
    const char *heading;
    const char *type;
} StateNames;

static const StateNames state_names[STATES_WALL + 1] = {
    [1 << STATE_BLOCKED] = {"blocked", "BLOCKED", "blocked"},
    [1 << STATE_RUNNABLE] = {"runnable", "RUNNABLE", "runnable"},
    [STATES_OFF_CPU] = {"off the CPU", "WAIT", "wait"},
    [STATES_CPU | 1 << STATE_BLOCKED] = {"CPU and blocked", "TIME", "time"},
    [STATES_CPU | 1 << STATE_RUNNABLE] = {"CPU and runnable", "TIME", "time"},
    [STATES_WALL] = {"wall time", "WALL", "wall"},
};

unsigned weight_states(const Selection *selection)
{
    return selection_recording(selection)->off_cpu ? selection->states & STATES_WALL : STATES_CPU;
}

char *weight_format_selected(const Selection *selection, int64_t weight)
{
    const char *words = state_names[weight_states(selection)].words;
    if (!words)
        return weight_format_total(selection_recording(selection), weight);
    g_autofree char *duration = format_duration(weight);
    return g_strconcat(duration, " ", words, NULL);
}

const char *weight_selected_heading(const Selection *selection)
{
    return state_names[weight_states(selection)].heading
               ?: weight_heading(selection_recording(selection));
}

const char *weight_selected_type(const Selection *selection)
{
    return state_names[weight_states(selection)].type
               ?: weight_type(selection_recording(selection));
}

static bool is_weight(const char *key, const json_t *value)
{
    static const char *const times[] = {"start_ns", "end_ns",  "time_ns",
                                        "span_ns",  "wall_ns", NULL};
    return json_is_number(value) && g_str_has_suffix(key, "_ns") && !g_strv_contains(times, key);
}

/* Appends the values that hold more to `waiting`. */
static void move_weights(json_t *object, GPtrArray *waiting)
{
    g_autoptr(json_t) counts = json_object();
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (json_is_object(value) || json_is_array(value))
            g_ptr_array_add(waiting, value);
        if (!is_weight(key, value))
            continue;
        g_autofree char *moved =
            g_strdup_printf("%.*s_events", (int)(strlen(key) - strlen("_ns")), key);
        json_object_set(counts, moved, value);
        json_object_iter_set(object, json_object_key_to_iter(key), json_null());
    }
    json_object_update(object, counts);
}

void weight_json_convert(const Recording *recording, json_t *document)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    if (!recording_counts_time(recording))
        g_ptr_array_add(waiting, document);
    while (waiting->len) {
        json_t *value = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (size_t i = 0; i < json_array_size(value); i++)
            g_ptr_array_add(waiting, json_array_get(value, i));
        if (json_is_object(value))
            move_weights(value, waiting);
    }
}

void weight_json_print(const Recording *recording, json_t *document)
{
    weight_json_convert(recording, document);
    json_print(document);
}
