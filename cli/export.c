/* profctl export: the selection in another tool's format, or as a picture. */
#include "cli/cost_cells.h"
#include "cli/export/output.h"
#include "cli/export/writers.h"
#include "cli/verbs.h"
#include "common/error.h"

#include <unistd.h>

enum {
    IS_BINARY = 1 << 0,
    OVER_TIME = 1 << 1, /* it shows when things happened: all states, and the probes' events */
    HAS_CALLS = 1 << 2, /* counted calls are enough for it, with no sample */
};

typedef struct {
    const char *name;
    ExportWriter *write;
    unsigned traits;
    const char *summary;
} Format;

static const Format formats[] = {
    {"html", export_html, OVER_TIME,
     "A report in one file: findings, timeline, flame graph, source"},
    {"svg", export_svg, 0, "A flame graph as an image"},
    {"folded", export_folded, 0, "One line a stack, for flamegraph.pl and speedscope"},
    {"pprof", export_pprof, IS_BINARY,
     "For go tool pprof, with lines, inline frames and build ids"},
    {"callgrind", export_callgrind, 0, "For KCachegrind and callgrind_annotate"},
    {"gprof", export_gprof, HAS_CALLS, "gprof's flat profile and call graph, for gprof2dot"},
    {"perfetto", export_perfetto, OVER_TIME,
     "Stacks, waits, spans and marks over time, for ui.perfetto.dev"},
};

static const Format *find_format(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_strcmp0(name, formats[i].name) == 0)
            return &formats[i];
        g_string_append_printf(names, i ? ", %s" : "%s", formats[i].name);
    }
    if (name)
        (void)fail_usage(error, "unknown format '%s'; --format takes %s", name, names->str);
    else
        (void)fail_usage(error, "export needs --format; give it one of %s", names->str);
    return NULL;
}

static char *describe_formats(void)
{
    GString *text = g_string_new("Formats:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(text, "  %-10s %s\n", formats[i].name, formats[i].summary);
    g_string_append(text, "\nExamples:\n"
                          "  profctl export --format pprof -o cpu.pb.gz\n"
                          "  profctl export --format folded --focus parse --charge libc\n");
    return g_string_free(text, false);
}

static bool write_export(const Format *format, const char *path, const SelectionOptions *options,
                         GError **error)
{
    g_autoptr(Selection) selection =
        format->traits & HAS_CALLS
            ? read_samples_or_calls(selection_options_read, options, NULL, error)
            : selection_options_read(options, NULL, error);
    g_autoptr(Output) output = selection ? output_open(path, selection->store_path, error) : NULL;
    if (!output)
        return false;
    if (format->traits & IS_BINARY && isatty(fileno(output->stream)))
        return fail_usage(error, "%s is binary, and not for a terminal; write it with -o FILE",
                          format->name);
    format->write(selection, options, output->stream);
    return output_finish(output, error);
}

int verb_export(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    g_autofree char *name = NULL, *path = NULL, *examples = describe_formats();
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &name, "One of the formats below", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write there, not to standard output",
         "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .summary = "Writes a profile in another tool's format, or as a picture.",
        .examples = examples,
    };
    g_auto(SelectionOptions) options = {
        .without_json = true,
        .state_help = "cpu, blocked, runnable or all; the default is by format"};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    const Format *format = operands ? find_format(name, error) : NULL;
    if (format && format->traits & OVER_TIME) {
        options.states = STATES_WALL;
        options.timed = options.events = true;
    }
    return format && write_export(format, path, &options, error) ? 0 : 1;
}
