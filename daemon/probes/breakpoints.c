#include "daemon/probes/breakpoints.h"

#include "bpf/probe_records.h"
#include "common/error.h"
#include "common/fd.h"
#include "daemon/event_set.h"
#include "daemon/probes/closer.h"
#include "daemon/probes/tracefs.h"

#include <bpf/bpf.h>

enum {
    MAX_LAYERS = 64,
    /* These bound the descriptors that members can make the daemon hold. */
    MEMBERS_MAX_EVENTS = 8192,
    MEMBERS_MAX_UNCLOSED = 16,
    KERNEL_ENOTSUPP = 524,
};

typedef struct {
    Definition *definition;
    int carrier;
    int link;
    EventSet *inherited;
    GHashTable *anchors; /* a descriptor for each tid */
} Layer;

struct Breakpoints {
    Layer layers[MAX_LAYERS];
    size_t layer_count;
    uint8_t layers_at[PLACES_IN_PAGE];
    Target processes;
    ProbeRights rights;
};

Breakpoints *breakpoints_new(void)
{
    return g_new0(Breakpoints, 1);
}

static void uncover(Layer *layer)
{
    g_clear_pointer(&layer->inherited, event_set_free);
    g_hash_table_remove_all(layer->anchors);
}

/* Only a layer's last event is slow to close, so the target is rid of them all before that. */
static void close_all(void *pointer)
{
    g_autofree Breakpoints *breakpoints = pointer;
    for (size_t i = 0; i < breakpoints->layer_count; i++)
        uncover(&breakpoints->layers[i]);
    for (size_t i = 0; i < breakpoints->layer_count; i++) {
        Layer *layer = &breakpoints->layers[i];
        fd_clear(&layer->link);
        fd_clear(&layer->carrier);
        g_hash_table_unref(layer->anchors);
        definition_free(layer->definition);
    }
    g_clear_pointer(&breakpoints->processes.pids, g_array_unref);
}

void breakpoints_free(Breakpoints *breakpoints)
{
    closer_add(close_all, breakpoints);
}

static void close_anchor(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

static bool add_layer(Breakpoints *breakpoints, GError **error)
{
    if (breakpoints->layer_count == MAX_LAYERS)
        return fail(error, "more than %d probes have the same place in their pages; ask for fewer",
                    MAX_LAYERS);
    Definition *definition = definition_new(error);
    if (definition)
        breakpoints->layers[breakpoints->layer_count++] = (Layer){
            definition, -1, -1, NULL, g_hash_table_new_full(NULL, NULL, NULL, close_anchor)};
    return definition != NULL;
}

int breakpoints_add(Breakpoints *breakpoints, int binary_fd, uint64_t offset,
                    uint64_t semaphore_offset, GError **error)
{
    uint8_t *layer = &breakpoints->layers_at[offset % PLACES_IN_PAGE];
    if ((*layer == breakpoints->layer_count && !add_layer(breakpoints, error)) ||
        !definition_add(breakpoints->layers[*layer].definition, binary_fd, offset, semaphore_offset,
                        error))
        return -1;
    return (*layer)++;
}

size_t breakpoints_layers(const Breakpoints *breakpoints)
{
    return breakpoints->layer_count;
}

uint64_t breakpoints_id(const Breakpoints *breakpoints)
{
    return definition_attributes(breakpoints->layers[0].definition).config;
}

static void forbid_swapping(struct perf_event_attr *attributes)
{
    attributes->inherit = true;
    attributes->sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
}

bool breakpoints_need_anchors(void)
{
    struct perf_event_attr attributes = event_attributes(PERF_COUNT_SW_DUMMY);
    forbid_swapping(&attributes);
    auto_fd event = event_open(&attributes, getpid(), -1, 0);
    return event < 0;
}

static bool admits(pid_t tid, void *rights)
{
    return probe_rights_allow_thread(rights, tid);
}

void breakpoints_anchor(Breakpoints *breakpoints, pid_t tid)
{
    for (size_t i = 0; i < breakpoints->layer_count && admits(tid, &breakpoints->rights); i++) {
        const Layer *layer = &breakpoints->layers[i];
        struct perf_event_attr attributes = definition_attributes(layer->definition);
        int fd = event_open(&attributes, tid, -1, 0);
        if (fd >= 0)
            g_hash_table_insert(layer->anchors, GINT_TO_POINTER(tid), GINT_TO_POINTER(fd));
    }
}

void breakpoints_forget_task(Breakpoints *breakpoints, pid_t tid)
{
    for (size_t i = 0; i < breakpoints->layer_count; i++)
        g_hash_table_remove(breakpoints->layers[i].anchors, GINT_TO_POINTER(tid));
}

static GArray *all_threads(const GArray *pids)
{
    GArray *all = g_array_new(false, false, sizeof(pid_t));
    for (size_t i = 0; i < pids->len; i++) {
        g_autoptr(GArray) threads = process_threads(g_array_index(pids, pid_t, i));
        g_array_append_vals(all, threads->data, threads->len);
    }
    return all;
}

static bool open_carrier(Layer *layer, const GArray *threads, ProbeRights *rights, GError **error)
{
    struct perf_event_attr attributes = definition_attributes(layer->definition);
    errno = ESRCH;
    for (size_t i = 0; layer->carrier < 0 && errno == ESRCH && i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        if (admits(tid, rights))
            layer->carrier = event_open(&attributes, tid, -1, 0);
        else
            errno = ESRCH;
    }
    if (layer->carrier >= 0)
        return true;
    if (errno == ESRCH)
        return fail(error, "the process has already ended; give the pid of one that runs");
    if (errno == KERNEL_ENOTSUPP || errno == ENOEXEC)
        return fail(error, "the kernel cannot probe one of these instructions; leave out probes to "
                           "find which, and probe a line near it");
    return fail(error,
                "the kernel refused the probes (%s); see dmesg, and check that the files are on a "
                "local disk and that no other tracer probes them",
                g_strerror(errno));
}

static bool attach(Layer *layer, size_t number, int program_fd, GError **error)
{
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = number);
    layer->link = bpf_link_create(program_fd, layer->carrier, BPF_PERF_EVENT, &options);
    return layer->link >= 0 || fail_errno(error, "cannot attach the BPF program to the probes");
}

static bool check_share_of_member(size_t events, GError **error)
{
    if (events > MEMBERS_MAX_EVENTS)
        return fail(
            error,
            "the target has too many threads for that many probes; ask for fewer, or use sudo");
    return closer_backlog() < MEMBERS_MAX_UNCLOSED ||
           fail(
               error,
               "the probes of earlier recordings are still being taken out; try again in a minute");
}

bool breakpoints_cover(Breakpoints *breakpoints, GArray *pids, ProbeRights rights, int program_fd,
                       GError **error)
{
    breakpoints->rights = rights;
    g_clear_pointer(&breakpoints->processes.pids, g_array_unref);
    breakpoints->processes = (Target){TARGET_PROCESSES, g_array_ref(pids), -1};
    g_autoptr(GArray) threads = all_threads(pids);
    if (rights.client != 0 &&
        !check_share_of_member(threads->len * breakpoints->layer_count, error))
        return false;
    bool needs_anchors = breakpoints_need_anchors();
    for (size_t i = 0; i < breakpoints->layer_count; i++) {
        Layer *layer = &breakpoints->layers[i];
        uncover(layer);
        if (layer->link < 0 && !(open_carrier(layer, threads, &breakpoints->rights, error) &&
                                 attach(layer, i, program_fd, error)))
            return false;
        EventPlan plan = {.attributes = definition_attributes(layer->definition),
                          .admits = admits,
                          .context = &breakpoints->rights};
        if (!needs_anchors)
            forbid_swapping(&plan.attributes);
        layer->inherited = event_set_new(&breakpoints->processes, &plan, error);
        if (!layer->inherited)
            return false;
    }
    for (size_t i = 0; needs_anchors && i < threads->len; i++)
        breakpoints_anchor(breakpoints, g_array_index(threads, pid_t, i));
    return true;
}
