#include "cli/export/trace.h"

#include "common/text.h"

#include <inttypes.h>

/* Above any thread's id. */
#define TRACK_ID_STEP 10000000
/* Ids then stay below 2^31. A slice that crosses one on each becomes an instant. */
#define MOST_LANES 200

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    TraceSlice slice; /* its name is JSON */
    const char *values;
    uint32_t tid;
} Entry;

struct Trace {
    int64_t origin_ns;
    GArray *entries;
    GStringChunk *texts;
    FILE *stream;
    const char *separator;
};

Trace *trace_new(int64_t origin_ns)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.origin_ns = origin_ns,
                     .entries = g_array_new(false, false, sizeof(Entry)),
                     .texts = g_string_chunk_new(1 << 16),
                     .separator = "\n"};
    return trace;
}

void trace_free(Trace *trace)
{
    g_array_unref(trace->entries);
    g_string_chunk_free(trace->texts);
    g_free(trace);
}

/* Takes the value. */
static const char *keep_json(Trace *trace, json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
    return g_string_chunk_insert_const(trace->texts, text);
}

static const char *keep_name(Trace *trace, const char *name)
{
    g_autofree char *text = text_printable(name);
    return keep_json(trace, json_string(text));
}

void trace_add(Trace *trace, TraceSlice slice, json_t *values)
{
    g_autoptr(json_t) taken = values;
    Entry entry = {slice, json_object_size(taken) ? keep_json(trace, json_incref(taken)) : NULL,
                   slice.track == TRACK_PHASES ? slice.thread->pid : slice.thread->tid};
    entry.slice.name = keep_name(trace, slice.name);
    g_array_append_val(trace->entries, entry);
}

static int compare_tracks(const Entry *a, const Entry *b)
{
    return ORDER(a->slice.thread->pid, b->slice.thread->pid)
               ?: ORDER(a->tid, b->tid) ?: ORDER(a->slice.track, b->slice.track);
}

static int compare_entries(const void *one, const void *other)
{
    const TraceSlice *a = one, *b = other;
    return compare_tracks(one, other)
               ?: ORDER(a->range.start_ns, b->range.start_ns)
               ?: ORDER(b->range.end_ns, a->range.end_ns) ?: ORDER(a->depth, b->depth);
}

/* The caller closes the object. */
static void open_event(Trace *trace, char phase, const Entry *entry, uint32_t lane)
{
    fprintf(trace->stream, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u", trace->separator, phase,
            entry->slice.thread->pid, entry->tid + (entry->slice.track + lane) * TRACK_ID_STEP);
    trace->separator = ",\n";
}

static void put_time(const Trace *trace, int64_t time_ns)
{
    int64_t after_ns = MAX(time_ns - trace->origin_ns, 0);
    fprintf(trace->stream, ",\"ts\":%" PRId64 ".%03d", after_ns / 1000, (int)(after_ns % 1000));
}

static void put_metadata(Trace *trace, const Entry *entry, uint32_t lane, const char *kind,
                         const char *name)
{
    open_event(trace, 'M', entry, lane);
    fprintf(trace->stream, ",\"name\":\"%s\",\"args\":{\"name\":%s}}", kind,
            keep_name(trace, name));
}

static void name_track(Trace *trace, const Entry *entry, uint32_t lane)
{
    static const char *const suffixes[] = {
        [TRACK_STACKS] = "", [TRACK_WAITS] = " waits", [TRACK_SPANS] = " spans"};
    const ProfileThread *thread = entry->slice.thread;
    const char *comm = thread->comm ?: thread->process_comm ?: "[other]";
    g_autofree char *name = entry->slice.track == TRACK_PHASES
                                ? g_strdup("phases")
                                : g_strconcat(comm, suffixes[entry->slice.track], NULL);
    put_metadata(trace, entry, lane, "thread_name", thread->pid ? name : "[other]");
}

static void put_start(Trace *trace, const Entry *entry, uint32_t lane, bool is_instant)
{
    static const char *const categories[] = {[TRACK_STACKS] = "stack",
                                             [TRACK_WAITS] = "wait",
                                             [TRACK_PHASES] = "phase",
                                             [TRACK_SPANS] = "span"};
    open_event(trace, is_instant ? 'i' : 'B', entry, lane);
    put_time(trace, entry->slice.range.start_ns);
    fprintf(trace->stream, ",\"cat\":\"%s\",\"name\":%s%s%s%s}",
            is_instant ? "mark" : categories[entry->slice.track], entry->slice.name,
            is_instant ? ",\"s\":\"t\"" : "", entry->values ? ",\"args\":" : "",
            entry->values ?: "");
}

/* Ends all of a lane's open entries that are over by then, and gives the end of the innermost that
 * is not. Some viewers pass over an end that does not repeat the name. */
static int64_t end_slices(Trace *trace, uint32_t lane, GPtrArray *open, int64_t time_ns)
{
    for (; open->len; g_ptr_array_remove_index(open, open->len - 1)) {
        const Entry *entry = open->pdata[open->len - 1];
        if (entry->slice.range.end_ns > time_ns)
            return entry->slice.range.end_ns;
        open_event(trace, 'E', entry, lane);
        put_time(trace, entry->slice.range.end_ns);
        fprintf(trace->stream, ",\"name\":%s}", entry->slice.name);
    }
    return INT64_MAX;
}

/* A track goes by its thread's last name. */
static void put_track(Trace *trace, const Entry *first, const Entry *last)
{
    g_autoptr(GPtrArray) lanes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    uint32_t most_lanes = first->slice.track == TRACK_SPANS ? MOST_LANES : 1;
    for (const Entry *entry = first; entry <= last; entry++) {
        TimeRange range = entry->slice.range;
        uint32_t lane = 0;
        while (lane < lanes->len &&
               end_slices(trace, lane, lanes->pdata[lane], range.start_ns) < range.end_ns)
            lane++;
        bool is_instant = range.end_ns <= range.start_ns || lane == most_lanes;
        lane %= most_lanes;
        if (lane == lanes->len) {
            g_ptr_array_add(lanes, g_ptr_array_new());
            name_track(trace, last, lane);
        }
        put_start(trace, entry, lane, is_instant);
        if (!is_instant)
            g_ptr_array_add(lanes->pdata[lane], (void *)entry);
    }
    for (uint32_t lane = 0; lane < lanes->len; lane++)
        end_slices(trace, lane, lanes->pdata[lane], INT64_MAX);
}

void trace_write(Trace *trace, const json_t *about, FILE *stream)
{
    trace->stream = stream;
    g_array_sort(trace->entries, compare_entries);
    fputs("{\"traceEvents\":[", stream);
    const Entry *first = (const Entry *)trace->entries->data, *end = first + trace->entries->len;
    const ProfileThread *newest = NULL; /* of the process at hand */
    for (const Entry *last = first; last < end && !ferror(stream); last++) {
        const ProfileThread *thread = last->slice.thread;
        newest = newest && newest->process_id >= thread->process_id ? newest : thread;
        if (last + 1 < end && !compare_tracks(first, last + 1))
            continue;
        put_track(trace, first, last);
        first = last + 1;
        if (first < end && first->slice.thread->pid == thread->pid)
            continue;
        put_metadata(trace, last, 0, "process_name",
                     thread->pid ? newest->process_comm ?: "" : "[other]");
        newest = NULL;
    }
    fputs("\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":", stream);
    json_dumpf(about, stream, JSON_ENSURE_ASCII);
    fputs("}\n", stream);
}
