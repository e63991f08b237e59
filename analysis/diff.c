#include "analysis/diff.h"

#include "analysis/diff/entries.h"

#include <math.h>

/* A smaller row, or a new one, can break a limit only through the total. */
#define LEAST_GUARDED_SHARE 0.05

/* Two lines at one offset are the same line edited, unless either has only moved. */
static bool is_same_line(const DiffRequest *request, const DiffEntry *old, const DiffEntry *new)
{
    return !old->text || !new->text ||
           (!diff_entry_is_near_text(&request->sides[NEW], new, old->text) &&
            !diff_entry_is_near_text(&request->sides[OLD], old, new->text));
}

static void pair_entries(Diff *diff, const DiffRequest *request)
{
    g_autoptr(GHashTable) lone_rows = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iterator;
    DiffEntry *entry = NULL;
    g_hash_table_iter_init(&iterator, diff->entries[OLD]);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&entry)) {
        DiffRow row = {.entries = {entry, g_hash_table_lookup(diff->entries[NEW], entry->key)}};
        if (!row.entries[NEW] && entry->offset_key)
            g_hash_table_insert(lone_rows, entry->offset_key, GUINT_TO_POINTER(diff->rows->len));
        g_array_append_val(diff->rows, row);
    }
    g_hash_table_iter_init(&iterator, diff->entries[NEW]);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&entry)) {
        if (g_hash_table_contains(diff->entries[OLD], entry->key))
            continue;
        void *index = NULL;
        bool found = entry->offset_key &&
                     g_hash_table_steal_extended(lone_rows, entry->offset_key, NULL, &index);
        DiffRow *lone = found ? &g_array_index(diff->rows, DiffRow, GPOINTER_TO_UINT(index)) : NULL;
        if (lone && is_same_line(request, lone->entries[OLD], entry))
            lone->entries[NEW] = entry;
        else
            g_array_append_vals(diff->rows, &(DiffRow){.entries[NEW] = entry}, 1);
    }
}

/* The mean weight, since throttling makes samples stand for more than the period. */
static Sampling sampling_of(const DiffSide *side, unsigned states)
{
    if (!(states & STATES_CPU))
        return (Sampling){side->runs, 0, true};
    double weight_ns = 0, samples = 0;
    for (unsigned i = 0; i < side->profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(side->profile->totals, ProfileTotal, i);
        if (total->state != STATE_CPU)
            continue;
        weight_ns += total->weight_ns;
        samples += total->samples;
    }
    return (Sampling){side->runs, samples ? weight_ns / samples : side->period_ns,
                      states & STATES_OFF_CPU};
}

static void judge_rows(Diff *diff, const DiffRequest *request)
{
    DiffRow *rows = (DiffRow *)diff->rows->data;
    g_autofree Measurement *measurements = g_new0(Measurement, diff->rows->len);
    for (unsigned i = 0; i < diff->rows->len; i++)
        for (int side = OLD; side < SIDES; side++)
            if (rows[i].entries[side])
                measurements[i].runs_ns[side] = rows[i].entries[side]->runs_ns;
    Sampling sampling[] = {sampling_of(&request->sides[OLD], request->states),
                           sampling_of(&request->sides[NEW], request->states)};
    diff->is_judged = changes_can_be_judged(sampling);
    diff->total = changes_judge(sampling, measurements, diff->rows->len);
    for (unsigned i = 0; i < diff->rows->len; i++)
        rows[i].change = measurements[i].change;
}

static int compare_rows(const void *left, const void *right)
{
    const DiffRow *a = left, *b = right;
    double a_ns = fabs(change_ns(&a->change)), b_ns = fabs(change_ns(&b->change));
    return b->change.significant - a->change.significant ?: (a_ns < b_ns) - (a_ns > b_ns);
}

Diff *diff_new(const DiffRequest *request)
{
    Diff *diff = g_new0(Diff, 1);
    diff->by_line = request->by_line;
    diff->rows = g_array_new(false, false, sizeof(DiffRow));
    for (int side = OLD; side < SIDES; side++)
        diff->entries[side] = diff_entries_new(request, side);
    pair_entries(diff, request);
    judge_rows(diff, request);
    g_array_sort(diff->rows, compare_rows);
    return diff;
}

void diff_free(Diff *diff)
{
    g_array_unref(diff->rows);
    for (int side = OLD; side < SIDES; side++)
        g_hash_table_unref(diff->entries[side]);
    g_free(diff);
}

bool diff_breaks_limit(const Diff *diff, const Change *change, double percent)
{
    bool faster_overall = diff->total.significant && change_ns(&diff->total) < 0;
    bool is_line = diff->by_line && change != &diff->total;
    return change->significant && !faster_overall && !is_line &&
           change->mean_ns[OLD] >= LEAST_GUARDED_SHARE * diff->total.mean_ns[OLD] &&
           change_ns(change) > change->mean_ns[OLD] * percent / 100;
}
