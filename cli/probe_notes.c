#include "cli/probe_notes.h"

#include "analysis/event_names.h"
#include "cli/format.h"
#include "common/clock.h"

#define LEAST_COST_SHARE 0.01
#define NOTABLE_COST_SHARE 0.05
#define MOST_STATED_SHARE 0.9
#define MOST_NAMES 3

static void print_cost(const Screen *screen, const Recording *recording, EventHits all,
                       double least_share)
{
    int64_t cpu_ns = probed_cpu_ns(recording);
    if (!all.cost_ns || (double)all.cost_ns < least_share * (double)cpu_ns)
        return;
    g_autofree char *hits = format_count(all.hits);
    g_autofree char *cost = all.cost_ns < NS_PER_MS ? format_fine_duration(all.cost_ns / 100 * 100)
                                                    : format_duration(all.cost_ns);
    g_autofree char *share = format_rough_share(all.cost_ns, MAX(cpu_ns, all.cost_ns));
    g_autofree char *of_time = (double)all.cost_ns < MOST_STATED_SHARE * (double)cpu_ns
                                   ? g_strdup_printf(", %s of its CPU time", share)
                               : cpu_ns ? g_strdup(", most of its CPU time")
                                        : g_strdup("");
    bool is_notable =
        all.cost_ns >= NS_PER_MS && (double)all.cost_ns >= NOTABLE_COST_SHARE * (double)cpu_ns;
    screen_say(screen, is_notable ? STYLE_WARM : STYLE_FAINT,
               "%s hit%s of probes cost the target about %s%s%s.", hits, all.hits == 1 ? "" : "s",
               cost, of_time, is_notable ? "; for true times, record without them" : "");
}

static char *name_unstored(const Probes *probes)
{
    const char *names[MOST_NAMES + 2] = {0};
    for (uint32_t i = 1, count = 0; i < probes->probes->len && count <= MOST_NAMES; i++) {
        const Probe *probe = probes_probe(probes, i);
        if (probe_unstored(probe) && !g_strv_contains(names, probe->name)) {
            names[count] = count < MOST_NAMES ? probe->name : "…";
            count++;
        }
    }
    return g_strjoinv(", ", (char **)names);
}

void probe_notes_print(const Screen *screen, const Recording *recording, const Probes *probes)
{
    EventHits events = event_hits(probes, NULL, EVENT_ROLES);
    if (events.unstored) {
        g_autofree char *unstored = format_count(events.unstored);
        g_autofree char *hits = format_count(events.hits), *names = name_unstored(probes);
        screen_say(screen, STYLE_WARM, "%s of %s events (%s) %s.", unstored, hits, names,
                   recording->status == RECORDING_FINISHED
                       ? "came too fast, and were counted instead of stored; probe a place that "
                         "runs less often"
                       : "have been counted, but not stored");
    }
    print_cost(screen, recording, event_hits(probes, NULL, ~0U),
               events.unstored ? 0 : LEAST_COST_SHARE);
}

void probe_notes_print_caveats(const Screen *screen, const Probes *probes)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        const Probe *probe = probes_probe(probes, i);
        if (probe->caveat && probe->hits && g_hash_table_add(said, (char *)probe->caveat) &&
            g_hash_table_size(said) <= MOST_NAMES)
            screen_say(screen, STYLE_WARM, "%s.", probe->caveat);
    }
    if (g_hash_table_size(said) > MOST_NAMES)
        screen_say(screen, STYLE_WARM, "%u more such remarks are in the SQL view probes.",
                   g_hash_table_size(said) - MOST_NAMES);
}

json_t *probes_json(const Probes *probes)
{
    json_t *rows = json_array();
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        const Probe *probe = probes_probe(probes, i);
        json_array_append_new(
            rows, json_pack("{ss ss ss? ss? ss? so sI sI sI ss?}", "name", probe->name, "kind",
                            probe_role_name(probe->role), "module", probe->module, "function",
                            probe->function, "file", probe->file, "line", json_known(probe->line),
                            "hits", (json_int_t)probe->hits, "stored", (json_int_t)probe->stored,
                            "cost_ns", (json_int_t)probe->cost_ns, "caveat", probe->caveat));
    }
    return rows;
}
