#include "cli/summary.h"

#include "analysis/deep_stacks.h"
#include "analysis/overhead.h"
#include "analysis/subject.h"
#include "bpf/records.h"
#include "cli/describe.h"
#include "cli/explanation.h"
#include "cli/format.h"
#include "cli/hot_spots.h"
#include "cli/probe_digest.h"
#include "cli/source.h"
#include "cli/store_path.h"
#include "cli/weight.h"
#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>

static void print_heading(const Screen *screen, const Recording *recording)
{
    g_autofree char *wall = format_duration(recording->end_ns - recording->start_ns);
    g_autofree char *total = weight_format_total(recording, recording->cpu_ns);
    g_autofree char *count = format_count(recording->samples);
    g_autofree char *frequency = format_frequency(recording->frequency_hz);
    bool timed = recording_counts_time(recording);
    g_autofree char *detail = g_strdup_printf("%s wall, %s, %s sample%s%s%s", wall, total, count,
                                              recording->samples == 1 ? "" : "s",
                                              timed ? " at " : "", timed ? frequency : "");
    describe_recording(screen, recording, NULL, detail);
}

static void print_trust(const Screen *screen, const Recording *recording, const CallTree *tree,
                        const Coverage *coverage)
{
    int64_t user_stacks = recording->samples - recording->kernel_only;
    g_autofree char *complete = format_rough_share(user_stacks - recording->truncated, user_stacks);
    g_autofree char *known =
        format_rough_share(coverage->line_ns, tree->weight_ns - coverage->kernel_ns);
    g_autofree char *lost = recording->lost ? format_count(recording->lost) : g_strdup("none");
    const char *remedy = recording->lost ? "; a lower --freq would help" : "";
    if (user_stacks)
        screen_say(screen, STYLE_PLAIN, "Stacks %s complete, lines %s known, %s lost%s", complete,
                   known, lost, remedy);
    else
        screen_say(screen, STYLE_PLAIN, "Only kernel stacks, %s lost%s", lost, remedy);
}

static void print_depth_limit(const Screen *screen, const CallTree *tree)
{
    int64_t deep_ns = deep_stacks_time_ns(tree, MAX_USER_FRAMES);
    if (deep_ns <= tree->weight_ns / 100)
        return;
    g_autofree char *share = format_rough_share(deep_ns, tree->weight_ns);
    g_autofree char *limit = format_count(MAX_USER_FRAMES);
    screen_say(screen, STYLE_WARM,
               "%s of the stacks were cut at the limit of %s frames, likely by deep recursion; "
               "their outer callers lack that time.",
               share, limit);
}

static void print_scarcity(const Screen *screen, const Recording *recording, const char *remedy)
{
    if (!recording->samples)
        screen_say(screen, STYLE_WARM, "No samples; %s.", remedy);
    else if (recording->samples < ENOUGH_SAMPLES)
        screen_say(screen, STYLE_WARM, "Too few samples to go by; %s.", remedy);
}

static void print_clock_disagreement(const Screen *screen, const Recording *recording)
{
    int64_t counted_ns = recording->kernel_cpu_ns;
    int64_t excess_ns = recording->cpu_ns - counted_ns;
    if (!counted_ns || ABS(excess_ns) <= MAX(counted_ns / 20, 10 * recording->period_ns))
        return;
    g_autofree char *counted = format_duration(counted_ns);
    if (excess_ns > 0) {
        g_autofree char *excess = format_duration(excess_ns);
        screen_say(screen, STYLE_WARM,
                   "The samples add up to %s more than the %s CPU that the kernel counted. The "
                   "timer also runs while a hypervisor has the CPU; a higher --freq sees less of "
                   "that.",
                   excess, counted);
    } else {
        g_autofree char *share = format_rough_share(recording->cpu_ns, counted_ns);
        screen_say(screen, STYLE_WARM,
                   "The samples cover only %s of the %s CPU that the kernel counted. They miss a "
                   "hypervisor's pauses, a part of each context switch, and very short threads and "
                   "processes; a higher --freq "
                   "catches more of those threads.",
                   share, counted);
    }
}

static void print_doubts_of_time(const Screen *screen, const Recording *recording)
{
    int64_t wall_ns = recording->end_ns - recording->start_ns;
    int64_t busy_ns = MAX(recording->cpu_ns, recording->kernel_cpu_ns);
    bool waited = busy_ns < wall_ns / 2 && wall_ns - busy_ns > 100 * NS_PER_MS * recording->runs;
    print_clock_disagreement(screen, recording);
    if (waited && !recording->off_cpu) {
        g_autofree char *share = format_rough_share(wall_ns - busy_ns, wall_ns);
        screen_say(screen, STYLE_WARM,
                   "The target was mostly off the CPU (%s of the time): asleep, or waiting for a "
                   "free CPU. Record with --off-cpu to see where.",
                   share);
    }
    print_scarcity(screen, recording,
                   waited ? "record while it runs" : "run it longer, or raise --freq");
}

static void print_doubts(const Screen *screen, const Recording *recording)
{
    bool took_every_event = recording->period_ns == 1 && recording->samples == recording->cpu_ns;
    if (recording_counts_time(recording))
        print_doubts_of_time(screen, recording);
    else if (!took_every_event)
        print_scarcity(screen, recording, "run it longer, or raise --freq");
}

/* The user's sampled files, those with the most own time first, and that time. */
static GPtrArray *own_files(const CallTree *tree, int64_t *own_ns)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; i < tree->profile->frames->len; i++)
        if (profile_frame(tree->profile, i)->own)
            g_hash_table_add(own, (char *)profile_frame(tree->profile, i)->file);

    g_autoptr(Breakdown) breakdown = breakdown_new(tree, GROUP_FILE);
    g_autoptr(GPtrArray) rows = breakdown_sorted(breakdown, ORDER_OWN);
    GPtrArray *files = g_ptr_array_new();
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        if (row->place.file && g_hash_table_contains(own, row->place.file)) {
            g_ptr_array_add(files, (char *)row->place.file);
            *own_ns += row->cost.own_ns;
        }
    }
    return files;
}

static void add_word(GString *command, const char *word)
{
    g_autofree char *quoted = format_shell_word(word);
    g_string_append_printf(command, " %s", quoted);
}

/* One line however long, so that it can be pasted. `verb` may have options. */
static void print_next(const Screen *screen, const char *store_path, const Selection *selection,
                       const char *verb, const char *file)
{
    g_autofree char *installed = g_find_program_in_path("profctl");
    g_autoptr(GString) command = g_string_new("Next:");
    add_word(command, installed ? "profctl" : program_invocation_name);
    g_string_append_printf(command, " %s", verb);

    g_autofree char *usual = store_path_choose(&(StoreOptions){0}, NULL);
    g_autofree char *usual_path = usual ? g_canonicalize_filename(usual, NULL) : NULL;
    g_autofree char *this_path = g_canonicalize_filename(store_path, NULL);
    if (g_strcmp0(usual_path, this_path) != 0) {
        add_word(command, "--db");
        add_word(command, store_path);
    }
    const Recording *recording = selection_recording(selection);
    if (recording != selection->all_recordings->pdata[selection->all_recordings->len - 1])
        g_string_append_printf(command, " --recording %" PRId64, recording->id);
    if (file) {
        const char *name = subject_shortest_name(selection->profile, file);
        add_word(command, *name == '-' ? file : name);
    }
    g_autofree char *line = text_printable(command->str);
    fprintf(screen->stream, "%s\n", line);
}

/* The user's file with the most own time, or NULL if little of the time has a line of theirs. */
static const char *leading_file(const CallTree *tree)
{
    int64_t own_ns = 0;
    g_autoptr(GPtrArray) files = own_files(tree, &own_ns);
    return files->len && own_ns >= tree->weight_ns / 3 ? files->pdata[0] : NULL;
}

/* Gives the leading_file(). */
static const char *print_hot_spots(const Screen *screen, const Recording *recording,
                                   const CallTree *tree)
{
    const char *file = leading_file(tree);
    if (file) {
        g_autoptr(Breakdown) lines = breakdown_new(tree, GROUP_SOURCE_LINE);
        hot_spots_print_lines(screen, lines, recording->uuid);
    } else {
        hot_spots_print_functions(screen, tree);
    }
    return file;
}

/* The part of a recording that has the answer. */
typedef struct {
    const CallTree *tree; /* NULL if there is no time to speak of */
    Coverage coverage;
    const char *file; /* see leading_file() */
} Lead;

static void lead_clear(Lead *lead)
{
    if (lead->tree)
        coverage_clear(&lead->coverage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lead, lead_clear)

static Lead print_running(const Screen *screen, const Recording *recording, const CallTree *tree)
{
    Lead lead = {.tree = tree, .coverage = coverage_measure(tree)};
    print_trust(screen, recording, tree, &lead.coverage);
    print_depth_limit(screen, tree);
    lead.file = print_hot_spots(screen, recording, tree);
    return lead;
}

/* Gives the leading_file(). */
static const char *print_waiting(const Screen *screen, const Selection *selection,
                                 const CallTree *waits)
{
    const Recording *recording = selection_recording(selection);
    g_autofree char *blocked = format_small_duration((double)recording->blocked_ns);
    g_autofree char *runnable = format_small_duration((double)recording->runnable_ns);
    g_autofree char *threads = selection_threads(selection);
    screen_say(screen, STYLE_PLAIN, "Off the CPU: %s blocked, %s waiting for a CPU%s", blocked,
               runnable, threads);
    describe_losses(screen, recording, STATES_OFF_CPU);
    return print_hot_spots(screen, recording, waits);
}

/* By the clock on the wall, since idle threads add to the waits of even the busiest program. */
static bool was_busy_for(const Recording *recording, int one_part_in)
{
    return recording->cpu_ns >= (recording->end_ns - recording->start_ns) / one_part_in;
}

static void keep_sources(const Screen *screen, const Selection *selection)
{
    int64_t own_ns = 0;
    g_autoptr(GPtrArray) files = own_files(selection->tree, &own_ns);
    g_autoptr(GError) error = NULL;
    source_keep(selection_recording(selection)->uuid, files, &error);
    if (error)
        screen_say(screen, STYLE_WARM, "No copy of the sources was kept: %s; set XDG_CACHE_HOME.",
                   error->message);
}

static void print_next_step(const Screen *screen, const char *store_path,
                            const Selection *selection, const Lead *lead)
{
    const char *uuid = selection_recording(selection)->uuid;
    const char *of_probes = probe_digest_verb(selection->probes);
    g_autoptr(Source) source = lead->file ? source_find(lead->file, uuid, NULL, NULL) : NULL;
    if (of_probes)
        print_next(screen, store_path, selection, of_probes, NULL);
    else if (source)
        print_next(screen, store_path, selection, "annotate", lead->file);
    else if (lead->tree)
        print_next(screen, store_path, selection,
                   call_tree_has_waits(lead->tree) ? "report --state all" : "report", NULL);
}

static void print_answer(const Screen *screen, const char *store_path, const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    const Profile *profile = selection->profile;
    bool has_waits = call_tree_has_waits(selection->tree);
    g_autoptr(CallTree) running = has_waits ? call_tree_new_of(profile, STATES_CPU) : NULL;
    g_autoptr(CallTree) waits = has_waits ? call_tree_new_of(profile, STATES_OFF_CPU) : NULL;
    bool running_matters =
        !has_waits || recording->samples >= ENOUGH_SAMPLES || was_busy_for(recording, 10);

    g_auto(Lead) lead = {0};
    if (running_matters && (running ?: selection->tree)->samples)
        lead = print_running(screen, recording, running ?: selection->tree);
    const char *waiting_file = waits ? print_waiting(screen, selection, waits) : NULL;
    if (waits && (!lead.tree || !was_busy_for(recording, 2))) {
        lead_clear(&lead);
        lead = (Lead){waits, coverage_measure(waits), waiting_file};
    }
    probe_digest_print(screen, selection);
    if (lead.tree) {
        explanation_print_brief(screen, selection);
        describe_gaps(screen, lead.tree, &lead.coverage, !lead.file);
    }
    if (running_matters)
        print_doubts(screen, recording);
    if (lead.tree)
        keep_sources(screen, selection);
    print_next_step(screen, store_path, selection, &lead);
}

bool summary_print(const char *store_path, int64_t recording_id, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, recording_id);
    SelectionRequest request = {
        .recording = id, .may_be_empty = true, .states = STATES_WALL, .events = true};
    g_autoptr(Selection) selection = selection_new(store_path, &request, error);
    if (!selection)
        return false;

    g_auto(Screen) screen = screen_open(stderr);
    print_heading(&screen, selection_recording(selection));
    print_answer(&screen, store_path, selection);
    return true;
}
