/* The HTML report: one page with its style, its scripts and its data, which loads nothing.
 *
 * The data is JSON, deflated and in base 64, so no text from a program is ever read as markup. Its
 * layout is private to html/, and may change with any release.
 */
#include "cli/explanation.h"
#include "cli/export/gzip.h"
#include "cli/export/html/assets.h"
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

/* By number, with null for those that have no samples. */
static json_t *functions_json(const FunctionTable *table)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < table->count; i++) {
        const Function *function = &table->functions[i];
        const Cost *cost = &function->cost;
        json_array_append_new(list, !cost->total_ns
                                        ? json_null()
                                        : json_pack("{so so so si sI sI sI}", "name",
                                                    printable_json(function_table_name(table, i)),
                                                    "full", printable_json(function->function),
                                                    "module", printable_json(function->module),
                                                    "kind", picture_code_kind(function), "total",
                                                    (json_int_t)cost->total_ns, "own",
                                                    (json_int_t)cost->own_ns, "self",
                                                    (json_int_t)cost->self_ns));
    }
    return list;
}

static json_t *about_json(const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    g_auto(GStrv) lines = picture_caption(selection);
    json_t *caption = json_array();
    for (char **line = lines; *line; line++)
        json_array_append_new(caption, json_text(*line));
    return json_pack("{so sI sb ss ss}", "caption", caption, "startMs",
                     (json_int_t)(selection->profile->covered.start_ns / NS_PER_MS), "countsTime",
                     recording_counts_time(recording), "noun", weight_noun(recording), "version",
                     PROFD_VERSION);
}

static GString *gather_data(const Selection *selection, const SelectionOptions *options)
{
    const char *const *directories = (const char *const *)options->source_directories;
    g_autoptr(FunctionTable) table = function_table_new(selection->tree);
    g_autoptr(GPtrArray) findings = explanation_find(selection, directories);
    g_autoptr(json_t) profile =
        json_pack("{so so so so}", "about", about_json(selection), "functions",
                  functions_json(table), "files", html_sources(selection, table, directories),
                  "findings", explanation_json(selection->profile, findings));
    g_autofree char *text = json_dumps(profile, JSON_COMPACT);

    GString *data = g_string_new("{\"profile\":");
    g_string_append(data, text);
    g_string_append(data, ",\"stacks\":");
    html_stacks_append(data, table);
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
