/* profctl list: the recordings in a store. */
#include "cli/describe.h"
#include "cli/options.h"
#include "cli/store_path.h"
#include "cli/verbs.h"
#include "cli/weight.h"

static json_t *text_row(const Recording *recording)
{
    json_t *row = recording_json(recording);
    json_object_set_new(row, "wall_ns", json_integer(recording->end_ns - recording->start_ns));
    bool unfinished = recording->status != RECORDING_FINISHED && !recording->continuous;
    g_autofree char *mark = g_strdup_printf("(%s) ", recording_status_name(recording->status));
    g_autofree char *runs = g_strdup_printf("(%u runs) ", recording->runs);
    g_autofree char *events = weight_format(recording, recording->cpu_ns);
    if (!recording_counts_time(recording))
        json_object_set_new(row, "events", json_string(events));
    g_autofree char *what =
        g_strconcat(unfinished ? mark : "", recording->runs > 1 ? runs : "",
                    recording->continuous ? "always-on profile" : recording->command, NULL);
    json_object_set_new(row, "command", json_text(what));
    return row;
}

static void print_text(const char *path, const json_t *rows)
{
    static const Column columns[] = {
        {"ID", "id", CELL_NUMBER, false},
        {"NAME", "name", CELL_TEXT, true},
        {"STARTED", "start_ns", CELL_INSTANT, false},
        {"WALL", "wall_ns", CELL_DURATION, false},
        {"CPU", "cpu_ns", CELL_DURATION, true},
        {"BLOCKED", "blocked_ns", CELL_WAIT, true},
        {"RUNNABLE", "runnable_ns", CELL_WAIT, true},
        {"EVENTS", "events", CELL_TEXT, true},
        {"SAMPLES", "samples", CELL_COUNT, false},
        {"COMMAND", "command", CELL_TEXT, false},
        {0},
    };
    g_auto(Screen) screen = screen_open_paged();
    if (json_array_size(rows))
        table_print(&screen, columns, rows, 0);
    else
        screen_say(&screen, STYLE_PLAIN, "No recordings in %s; profctl record makes one.", path);
}

int verb_list(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {.summary = "Lists the recordings, oldest first."};
    gboolean json = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(StoreOptions) options = {0};
    g_autofree GOptionEntry *store_entries = store_option_entries(&options);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, store_entries, NULL}, error);
    if (!operands)
        return 2;
    g_autofree char *path = store_path_choose(&options, error);
    g_autoptr(Store) store = path ? store_open(path, STORE_READ, error) : NULL;
    g_autoptr(GPtrArray) recordings = store ? store_read_recordings(store, error) : NULL;
    if (!recordings)
        return 1;

    g_autoptr(json_t) rows = json_array();
    for (unsigned i = 0; i < recordings->len; i++)
        json_array_append_new(rows, (json ? recording_json : text_row)(recordings->pdata[i]));
    g_autoptr(json_t) document = json_pack("{sO}", "recordings", rows);
    if (json)
        json_print(document);
    else
        print_text(path, rows);
    return 0;
}
