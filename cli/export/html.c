/* The HTML report: one page with its style, its scripts and its data, which loads nothing.
 *
 * The data is JSON, deflated and in base 64, so no text from a program is ever read as markup. Its
 * layout is private to html/, and may change with any release.
 */
#include "cli/explanation.h"
#include "cli/export/gzip.h"
#include "cli/export/html/assets.h"
#include "cli/export/html/lanes.h"
#include "cli/export/html/sources.h"
#include "cli/export/html/stacks.h"
#include "cli/export/picture.h"
#include "cli/export/writers.h"
#include "cli/weight.h"
#include "common/clock.h"
#include "common/text.h"
#include "common/version.h"

static json_t *printable_json(const char *bytes)
{
    g_autofree char *text = bytes ? text_printable(bytes) : NULL;
    return json_text(text);
}

static json_t *function_json(const HtmlViews *views, uint32_t number)
{
    const FunctionTable *table = views->whole->functions;
    const Function *function = &table->functions[number];
    json_t *others = json_array();
    for (unsigned i = 1; i < views->count; i++) {
        const Cost *cost = &views->list[i].functions->functions[number].cost;
        json_array_append_new(others,
                              json_pack("[III]", (json_int_t)cost->total_ns,
                                        (json_int_t)cost->own_ns, (json_int_t)cost->self_ns));
    }
    const Cost *cost = &views->list[0].functions->functions[number].cost;
    return json_pack(
        "{so so so si sI sI sI so}", "name", printable_json(function_table_name(table, number)),
        "full", printable_json(function->function), "module", printable_json(function->module),
        "kind", picture_code_kind(function), "total", (json_int_t)cost->total_ns, "own",
        (json_int_t)cost->own_ns, "self", (json_int_t)cost->self_ns, "others", others);
}

/* By number, with null for those that have no samples. `others` are the views after the first. */
static json_t *functions_json(const HtmlViews *views)
{
    const FunctionTable *table = views->whole->functions;
    json_t *list = json_array();
    for (uint32_t i = 0; i < table->count; i++)
        json_array_append_new(list, table->functions[i].cost.total_ns ? function_json(views, i)
                                                                      : json_null());
    return list;
}

static json_t *views_json(const HtmlViews *views)
{
    json_t *list = json_array();
    for (const HtmlView *view = views->list; view < views->list + views->count; view++) {
        g_auto(GStrv) lines = picture_caption(&view->selection, views->count > 1);
        json_t *caption = json_array();
        for (char **line = lines; *line; line++)
            json_array_append_new(caption, json_text(*line));
        json_array_append_new(list, json_pack("{si sI so}", "states", view->selection.states,
                                              "total", (json_int_t)view->selection.tree->weight_ns,
                                              "caption", caption));
    }
    return list;
}

/* `problem` may be NULL. */
static json_t *about_json(const Selection *selection, const GError *problem)
{
    const Recording *recording = selection_recording(selection);
    return json_pack("{sI sb ss ss so}", "startMs",
                     (json_int_t)(selection->profile->covered.start_ns / NS_PER_MS), "countsTime",
                     recording_counts_time(recording), "noun", weight_noun(recording), "version",
                     PROFD_VERSION, "problem", printable_json(problem ? problem->message : NULL));
}

static GString *gather_data(const Selection *selection, const SelectionOptions *options)
{
    const char *const *directories = (const char *const *)options->source_directories;
    g_autoptr(HtmlViews) views = html_views_new(selection);
    g_autoptr(Timeline) timeline = html_timeline_new(selection);
    g_autoptr(GError) problem = NULL;
    if (!timeline_read_silences(timeline, &problem))
        g_prefix_error(&problem, "The timeline may show as idle where profd was not running: ");
    g_autoptr(GPtrArray) findings = explanation_find(selection, directories);
    g_autoptr(json_t) profile = json_pack(
        "{so so so so so so}", "about", about_json(selection, problem), "views", views_json(views),
        "functions", functions_json(views), "files", html_sources(views, directories), "findings",
        explanation_json(selection->profile, findings), "timeline", html_lanes(timeline));
    g_autofree char *text = json_dumps(profile, JSON_COMPACT);

    GString *data = g_string_new("{\"profile\":");
    g_string_append(data, text);
    g_string_append(data, ",\"stacks\":");
    html_stacks_append(data, views->whole, timeline);
    return g_string_append_c(data, '}');
}

static char *pack(const GString *data)
{
    g_autoptr(GBytes) packed = gzip_compress(data);
    return g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

/* As a Content-Security-Policy names the one script or style that it allows. */
static char *digest_of(const char *text)
{
    guint8 digest[32];
    size_t size_bytes = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size_bytes);
    return g_base64_encode(digest, size_bytes);
}

void export_html(const Selection *selection, const SelectionOptions *options, FILE *stream)
{
    g_autoptr(GString) data = gather_data(selection, options);
    g_autofree char *packed = pack(data);
    const HtmlAssets assets = html_assets();
    g_autofree char *script = g_strjoinv("\n", (GStrv)assets.scripts);
    g_autofree char *script_digest = digest_of(script), *style_digest = digest_of(assets.style);
    g_autofree char *plain_title = picture_title(selection);
    g_autofree char *title = picture_escape(plain_title),
                    *licence = g_markup_escape_text(assets.licence, -1);
    picture_fill(stream, assets.page,
                 (const char *[]){script_digest, style_digest, title, assets.style, title, licence,
                                  packed, script});
}
