#include "daemon/probes/watch.h"

#include "common/error.h"
#include "daemon/probes/cost.h"
#include "daemon/probes/counters.h"
#include "daemon/probes/tracefs.h"
#include "store/event_writer.h"

#include <probes.skel.h>

enum {
    MAX_REMEMBERED_DROPS = 1 << 16,
};

struct ProbeWatch {
    const ProbeOrder *order;
    uid_t client;
    Breakpoints *breakpoints; /* NULL once they are disarmed */
    ProbeLayout layout;
    struct probes_bpf *bpf;
    RecordingWriter *writer;
    Counters *counters;     /* NULL until there is a writer */
    GHashTable *seen_drops; /* by thread and span: `span_drops` at its last event, unless 0 */
};

static bool put(const struct bpf_map *map, uint32_t key, const void *value, GError **error)
{
    return bpf_map__update_elem(map, &key, sizeof key, value, bpf_map__value_size(map), 0) == 0 ||
           fail_errno(error, "cannot give the probes to the kernel");
}

static bool fill_maps(const ProbeWatch *watch, GError **error)
{
    const ProbeLayout *layout = &watch->layout;
    for (size_t i = 0; i < layout->instructions->len; i++) {
        const LaidInstruction *laid = &g_array_index(layout->instructions, LaidInstruction, i);
        if (!put(watch->bpf->maps.spots, laid->key, &laid->spot, error))
            return false;
    }
    for (size_t i = 0; i < layout->emitters->len; i++)
        if (!put(watch->bpf->maps.emitters, i, &g_array_index(layout->emitters, Emitter, i), error))
            return false;
    return true;
}

static bool load(ProbeWatch *watch, const Sampler *sampler, GError **error)
{
    /* Else libbpf seeks a type that this kernel lacks in its modules, which needs CAP_SYS_ADMIN. */
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = "/sys/kernel/btf/vmlinux");
    struct probes_bpf *bpf = watch->bpf = probes_bpf__open_opts(&options);
    if (!bpf)
        return fail_errno(error, "cannot open the BPF program");
    const ProbeLayout *layout = &watch->layout;
    bpf_map__set_max_entries(bpf->maps.spots,
                             breakpoints_layers(watch->breakpoints) * PLACES_IN_PAGE);
    bpf_map__set_max_entries(bpf->maps.counters,
                             layout->instructions->len + (layout->has_counts ? CALLER_SLOTS : 0));
    bpf->bss->first_slot_counter = layout->instructions->len;
    bpf_map__set_max_entries(bpf->maps.emitters, MAX(layout->emitters->len, 1));
    bpf_map__set_max_entries(bpf->maps.span_drops, layout->span_count + 1);
    bpf->bss->control.only_uid = watch->client;
    bpf->bss->definition_id = breakpoints_id(watch->breakpoints);

    bool watches_heirs = breakpoints_need_anchors();
    bpf_program__set_autoload(bpf->progs.on_fork, watches_heirs);
    bpf_program__set_autoload(bpf->progs.on_exit, watches_heirs);
    return sampler_load_beside(sampler, bpf->skeleton, error) && fill_maps(watch, error) &&
           (probes_bpf__attach(bpf) == 0 || fail_errno(error, "cannot follow the target's forks"));
}

ProbeWatch *probe_watch_new(const ProbeOrder *order, const Sampler *sampler, uid_t client,
                            GError **error)
{
    tracefs_remove_stale();
    ProbeWatch *watch = g_new0(ProbeWatch, 1);
    watch->order = order;
    watch->client = client;
    watch->breakpoints = breakpoints_new();
    watch->seen_drops = g_hash_table_new(NULL, NULL);
    if (!probe_layout_make(&watch->layout, order, watch->breakpoints, error) ||
        !load(watch, sampler, error)) {
        probe_watch_free(watch);
        return NULL;
    }
    hit_cost_measure();
    return watch;
}

void probe_watch_free(ProbeWatch *watch)
{
    probe_watch_disarm(watch);
    probes_bpf__destroy(watch->bpf);
    probe_layout_clear(&watch->layout);
    g_hash_table_unref(watch->seen_drops);
    g_clear_pointer(&watch->counters, counters_free);
    g_free(watch);
}

void probe_watch_set_writer(ProbeWatch *watch, RecordingWriter *writer)
{
    watch->writer = writer;
    watch->counters = counters_new(watch->bpf->maps.counters, watch->order, &watch->layout, writer);
}

bool probe_watch_cover(ProbeWatch *watch, const Target *target, GError **error)
{
    ProbeRights rights = {.client = watch->client};
    g_autoptr(GArray) pids = probe_order_processes(watch->order, target, &rights, error);
    return pids && breakpoints_cover(watch->breakpoints, pids, rights,
                                     bpf_program__fd(watch->bpf->progs.on_hit), error);
}

static void set_state(const ProbeWatch *watch, ProbesState state)
{
    __atomic_store_n(&watch->bpf->bss->control.state, state, __ATOMIC_RELEASE);
}

void probe_watch_start(ProbeWatch *watch, uint32_t timer, pid_t launcher_pid)
{
    watch->bpf->bss->control.timer = timer;
    watch->bpf->bss->control.launcher_pid = launcher_pid;
    set_state(watch, launcher_pid ? PROBES_AWAIT_EXEC : PROBES_LIVE);
}

void probe_watch_stop(ProbeWatch *watch)
{
    set_state(watch, PROBES_IDLE);
}

void probe_watch_disarm(ProbeWatch *watch)
{
    if (watch->bpf) {
        probe_watch_stop(watch);
        probes_bpf__detach(watch->bpf);
    }
    g_clear_pointer(&watch->breakpoints, breakpoints_free);
    hit_cost_release();
}

/* Forgetting is safe: it makes a gap of what was none. */
static bool follows_gap(const ProbeWatch *watch, const EventRecord *record)
{
    if (record->span_drops == 0)
        return false;
    if (g_hash_table_size(watch->seen_drops) > MAX_REMEMBERED_DROPS)
        g_hash_table_remove_all(watch->seen_drops);
    uint64_t span = watch->layout.sites[record->site].span;
    void *key = GSIZE_TO_POINTER(span << 32 | record->task.tid);
    void *drops = GUINT_TO_POINTER(record->span_drops);
    bool has_changed = g_hash_table_lookup(watch->seen_drops, key) != drops;
    g_hash_table_insert(watch->seen_drops, key, drops);
    return has_changed;
}

void probe_watch_take_event(ProbeWatch *watch, const EventRecord *record,
                            const ProcessInfo *process, int64_t epoch_offset_ns)
{
    ProbeEvent event = {
        .time_ns = record->task.header.time_ns + epoch_offset_ns,
        .probe = counters_probe(watch->counters, record->site),
        .process = process,
        .tid = record->task.tid,
        .comm = record->comm,
        .cpu = record->cpu,
        .stack_pointer = record->stack_pointer,
        .follows_gap = follows_gap(watch, record),
        .known_values = record->known_values,
    };
    memcpy(event.values, record->values,
           probe_order_site(watch->order, record->site)->value_count * sizeof event.values[0]);
    recording_writer_add_event(watch->writer, &event);
}

void probe_watch_take_heir(ProbeWatch *watch, const TaskRecord *record)
{
    if (!watch->breakpoints)
        return;
    if (record->header.kind == RECORD_HEIR_EXIT)
        breakpoints_forget_task(watch->breakpoints, record->tid);
    else
        breakpoints_anchor(watch->breakpoints, record->tid);
}

void probe_watch_take_caller(ProbeWatch *watch, const SampleRecord *record, const StackEntry *place)
{
    counters_add_caller(watch->counters, (CallerTag){.source = record->source}, *place);
}

void probe_watch_write_hits(const ProbeWatch *watch)
{
    counters_write(watch->counters);
}

bool probe_watch_may_have_missed(const ProbeWatch *watch)
{
    return watch->bpf->bss->stranded_tasks > 0;
}
