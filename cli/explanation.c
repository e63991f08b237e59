#include "cli/explanation.h"

#include "analysis/names.h"
#include "cli/format.h"
#include "cli/line_texts.h"
#include "common/log.h"

#define MOST_IN_BRIEF 2

GPtrArray *explanation_find(const Selection *selection, const char *const *source_directories)
{
    g_autoptr(LineTexts) texts = line_texts_new(selection, source_directories);
    g_autoptr(GError) error = NULL;
    g_autoptr(Locks) locks = steps_can_be_read(selection) ? locks_new(selection, &error) : NULL;
    if (error)
        log_message("the findings leave out waits: %s", error->message);
    return findings_new(&(FindingsRequest){
        .selection = selection,
        .locks = locks,
        .line_text = line_texts_get,
        .context = texts,
    });
}

static json_t *place_json(const Profile *profile, const FindingPlace *place)
{
    g_autofree char *name = name_of_frame(profile, place->frame);
    return json_pack("{so so so so so so sI}", "file", json_text(place->frame->file), "line",
                     json_known(place->line), "function", json_text(place->frame->function), "name",
                     json_text(name), "text", json_text(place->text), "via", json_text(place->via),
                     "weight_ns", (json_int_t)place->weight_ns);
}

json_t *explanation_json(const Profile *profile, GPtrArray *findings)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        json_t *places = json_array();
        for (unsigned j = 0; j < finding->places->len; j++)
            json_array_append_new(
                places, place_json(profile, &g_array_index(finding->places, FindingPlace, j)));
        json_array_append_new(
            list, json_pack("{ss sb sI sI so so so so}", "kind", finding->kind, "caveat",
                            finding->is_caveat, "weight_ns", (json_int_t)finding->weight_ns,
                            "whole_ns", (json_int_t)finding->whole_ns, "title",
                            json_text(finding->title), "evidence", json_text(finding->evidence),
                            "remedy", json_text(finding->remedy), "places", places));
    }
    return list;
}

void explanation_print_brief(const Screen *screen, const Selection *selection)
{
    g_autoptr(GPtrArray) findings = explanation_find(selection, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(findings->len, MOST_IN_BRIEF); i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *share = format_rough_share(finding->weight_ns, finding->whole_ns);
        if (!finding->is_caveat)
            g_string_append_printf(list, "%s%c%s (%s)", i ? ", " : "",
                                   g_ascii_tolower(finding->title[0]), finding->title + 1, share);
    }
    if (list->len)
        screen_say(screen, STYLE_PLAIN, "Findings: %s; see profctl explain.", list->str);
}
