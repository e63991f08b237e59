#include "cli/export/html/sources.h"

#include "analysis/callees.h"
#include "analysis/file_names.h"
#include "cli/format.h"
#include "cli/source_warnings.h"

#define CONTEXT_LINES 3
#define MOST_FUNCTION_LINES 400 /* a longer one is shown only around its samples */
#define MOST_LINE_COLUMNS 300
#define MOST_TEXT_BYTES (3 << 20)
#define MOST_CALLEES 3

typedef struct {
    uint32_t first;
    uint32_t last;
} Extent;

typedef struct {
    Subject subject;     /* without frames */
    GHashTable *extents; /* of Extent, by function */
    GPtrArray *lines;    /* of BreakdownRow */
} SampledFile;

typedef struct {
    const HtmlViews *views;
    const char *const *directories;
    Callees *callees[MOST_VIEWS];
    GHashTable *names;
    size_t text_bytes;
} Gathering;

static void sampled_file_free(void *data)
{
    SampledFile *file = data;
    g_hash_table_unref(file->extents);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

static SampledFile *file_named(GHashTable *files, const char *path)
{
    SampledFile *file = g_hash_table_lookup(files, path);
    if (!file) {
        file = g_new(SampledFile, 1);
        *file = (SampledFile){.subject.file = path,
                              .extents = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .lines = g_ptr_array_new()};
        g_hash_table_insert(files, (char *)path, file);
    }
    return file;
}

static void add_frame(SampledFile *file, const Profile *profile, const ProfileFrame *frame,
                      uint32_t function)
{
    subject_widen(&file->subject, profile, frame);
    if (!frame->line)
        return;
    Extent *extent = g_hash_table_lookup(file->extents, GUINT_TO_POINTER(function));
    if (!extent) {
        extent = g_memdup2(&(Extent){frame->line, frame->line}, sizeof *extent);
        g_hash_table_insert(file->extents, GUINT_TO_POINTER(function), extent);
    }
    extent->first = MIN(extent->first, MIN(frame->line, frame->function_line ?: frame->line));
    extent->last = MAX(extent->last, frame->line);
}

/* Of SampledFile, by path. */
static GHashTable *find_files(const FunctionTable *table, const Breakdown *lines)
{
    const Profile *profile = table->calls->profile;
    GHashTable *files = g_hash_table_new_full(NULL, NULL, NULL, sampled_file_free);
    g_autoptr(GPtrArray) frames = subject_sampled_frames(table->calls);
    for (unsigned i = 0; i < frames->len; i++) {
        const ProfileFrame *frame = frames->pdata[i];
        uint32_t function = table->of_frame[frame - profile_frame(profile, 0)];
        if (frame->file && table->functions[function].cost.total_ns)
            add_frame(file_named(files, frame->file), profile, frame, function);
    }
    for (uint32_t i = 0; i < lines->rows->len; i++) {
        BreakdownRow *row = breakdown_row(lines, i);
        if (!row->place.file || !row->cost.total_ns)
            continue;
        SampledFile *file = file_named(files, row->place.file);
        g_ptr_array_add(file->lines, row);
        file->subject.total_ns += row->cost.total_ns;
    }
    return files;
}

static int compare_files(const void *left, const void *right)
{
    const Subject *a = &((const SampledFile *)left)->subject;
    const Subject *b = &((const SampledFile *)right)->subject;
    return b->own - a->own
               ?: (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns)
               ?: strcmp(a->file, b->file);
}

static void add_note(json_t *notes, const char *text, int64_t weight_ns, const Cost *cost)
{
    if (weight_ns && weight_ns >= cost->total_ns / 20)
        json_array_append_new(notes, json_pack("[oI]", json_text(text), (json_int_t)weight_ns));
}

static json_t *cost_json(const Callees *all_callees, const Source *source, const BreakdownRow *row)
{
    const Cost *cost = &row->cost;
    json_t *notes = json_array();
    g_autoptr(GArray) callees = callees_of(all_callees, row);
    for (unsigned i = 0; i < MIN(callees->len, MOST_CALLEES); i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        bool inserted = callee_is_inserted(callee, source_line(source, row->place.line));
        g_autofree char *text =
            g_strconcat(callee->name, inserted ? " (the compiler inserted it)" : "", NULL);
        add_note(notes, text, callee->weight_ns, cost);
    }
    add_note(notes, "prologue", cost->prologue_ns - cost->prologue_skid_ns, cost);
    add_note(notes, "epilogue", cost->epilogue_ns - cost->epilogue_skid_ns, cost);
    add_note(notes, "return", cost->return_ns, cost);
    add_note(notes, "skid", cost->prologue_skid_ns + cost->epilogue_skid_ns, cost);
    return json_pack("[IIIo]", (json_int_t)cost->total_ns, (json_int_t)cost->own_ns,
                     (json_int_t)cost->self_ns, notes);
}

static json_t *line_json(const Gathering *gathering, const Source *source, const BreakdownRow *row)
{
    const HtmlViews *views = gathering->views;
    uint32_t number = breakdown_index(views->whole->lines, row);
    json_t *line = json_pack("[I]", (json_int_t)row->place.line), *others = json_array();
    for (unsigned i = 0; i < views->count; i++) {
        g_autoptr(json_t) cost =
            cost_json(gathering->callees[i], source, breakdown_row(views->list[i].lines, number));
        if (i)
            json_array_append(others, cost);
        else
            json_array_extend(line, cost);
    }
    json_array_append_new(line, json_integer(number));
    json_array_append_new(line, others);
    return line;
}

static void choose(bool *chosen, const Source *source, int64_t first, int64_t last)
{
    for (int64_t line = MAX(first, 1); line <= MIN(last, source->lines->len); line++)
        chosen[line] = true;
}

/* By line number, with a false one after the last. */
static bool *choose_lines(const SampledFile *file, const Source *source)
{
    bool *chosen = g_new0(bool, source->lines->len + 2);
    g_autoptr(GList) extents = g_hash_table_get_values(file->extents);
    for (const GList *item = extents; item; item = item->next) {
        const Extent *extent = item->data;
        bool whole = extent->last - extent->first < MOST_FUNCTION_LINES;
        choose(chosen, source, extent->first, whole ? extent->last : extent->first);
    }
    for (unsigned i = 0; i < file->lines->len; i++) {
        int64_t line = ((const BreakdownRow *)file->lines->pdata[i])->place.line;
        if (line)
            choose(chosen, source, line - CONTEXT_LINES, line + CONTEXT_LINES);
    }
    return chosen;
}

static json_t *excerpts_json(Gathering *gathering, const SampledFile *file, const Source *source,
                             json_t *warnings)
{
    json_t *excerpts = json_array();
    g_autofree bool *chosen = choose_lines(file, source);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t line = 1, first = 0; line <= source->lines->len; line++) {
        if (!chosen[line])
            continue;
        if (gathering->text_bytes > MOST_TEXT_BYTES && !chosen[line - 1]) {
            json_array_append_new(warnings, json_string("Source was left out to keep this report "
                                                        "small; profctl annotate shows it."));
            break;
        }
        first = chosen[line - 1] ? first : line;
        g_autofree char *code = format_source(source_line(source, line));
        g_autofree char *fitted = text_fit(code, MOST_LINE_COLUMNS, CUT_END);
        g_string_append_printf(text, line == first ? "%s" : "\n%s", fitted);
        gathering->text_bytes += strlen(fitted) + 1;
        if (!chosen[line + 1]) {
            json_array_append_new(excerpts, json_pack("[Is]", (json_int_t)first, text->str));
            g_string_truncate(text, 0);
        }
    }
    return excerpts;
}

static json_t *extents_json(const SampledFile *file)
{
    json_t *list = json_array();
    GHashTableIter each;
    g_hash_table_iter_init(&each, file->extents);
    for (void *function, *value; g_hash_table_iter_next(&each, &function, &value);) {
        const Extent *extent = value;
        json_array_append_new(list, json_pack("[III]", (json_int_t)GPOINTER_TO_UINT(function),
                                              (json_int_t)extent->first, (json_int_t)extent->last));
    }
    return list;
}

static json_t *file_json(Gathering *gathering, const SampledFile *file)
{
    const char *path = file->subject.file;
    g_autoptr(GError) problem = NULL;
    const Recording *recording = selection_recording(&gathering->views->whole->selection);
    g_autoptr(Source) source = source_find(path, recording->uuid, gathering->directories, &problem);
    g_autoptr(GPtrArray) sentences = source_warnings(&file->subject, source, problem);
    json_t *warnings = json_array(), *lines = json_array();
    for (unsigned i = 0; i < sentences->len; i++)
        json_array_append_new(warnings, json_text(sentences->pdata[i]));
    for (unsigned i = 0; i < file->lines->len; i++)
        json_array_append_new(lines, line_json(gathering, source, file->lines->pdata[i]));
    json_t *excerpts = source ? excerpts_json(gathering, file, source, warnings) : json_array();
    return json_pack("{ss ss sb so so so so}", "path", path, "name",
                     g_hash_table_lookup(gathering->names, path), "own", file->subject.own,
                     "warnings", warnings, "functions", extents_json(file), "lines", lines,
                     "excerpts", excerpts);
}

json_t *html_sources(const HtmlViews *views, const char *const *directories)
{
    const HtmlView *whole = views->whole;
    g_autoptr(GHashTable) names = file_names_new(whole->selection.profile);
    g_autoptr(GHashTable) files = find_files(whole->functions, whole->lines);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(files), compare_files);

    Gathering gathering = {.views = views, .directories = directories, .names = names};
    for (unsigned i = 0; i < views->count; i++)
        gathering.callees[i] = callees_new(views->list[i].lines, NULL, false);
    json_t *list = json_array();
    for (const GList *item = sorted; item; item = item->next)
        json_array_append_new(list, file_json(&gathering, item->data));
    for (unsigned i = 0; i < views->count; i++)
        callees_free(gathering.callees[i]);
    return list;
}
