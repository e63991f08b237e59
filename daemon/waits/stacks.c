#include "daemon/waits/stacks.h"

#include "daemon/kernel_names.h"

static const size_t max_with_copy_bytes = 256 << 20;

struct WaitStacks {
    int kernel_names_fd;
    GHashTable *by_tid;  /* of KeptSample */
    GHashTable *tracing; /* by kernel address: 1 + whether that code only serves the tracepoint */
    size_t *all_bytes;
};

WaitStacks *wait_stacks_new(int kernel_names_fd, size_t *all_bytes)
{
    WaitStacks *stacks = g_new(WaitStacks, 1);
    *stacks = (WaitStacks){
        .kernel_names_fd = kernel_names_fd,
        .by_tid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)kept_sample_free),
        .tracing = g_hash_table_new(NULL, NULL),
    };
    stacks->all_bytes = all_bytes;
    return stacks;
}

void wait_stacks_free(WaitStacks *stacks)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, stacks->by_tid);
    for (KeptSample *kept; g_hash_table_iter_next(&each, NULL, (void **)&kept);)
        *stacks->all_bytes -= kept->size_bytes;
    g_hash_table_unref(stacks->by_tid);
    g_hash_table_unref(stacks->tracing);
    g_free(stacks);
}

static bool is_tracing(WaitStacks *stacks, uint64_t address)
{
    int answer = GPOINTER_TO_INT(g_hash_table_lookup(stacks->tracing, GSIZE_TO_POINTER(address)));
    if (answer == 0) {
        g_autoptr(Symbols) symbols = kernel_names_resolve(stacks->kernel_names_fd, 0,
                                                          &(AddressQuery){address, ROLE_CALLER}, 1);
        const Location *location = symbols->locations->pdata[0];
        const char *name = g_array_index(location->frames, Frame, 0).function;
        answer = 1 + (!name || g_regex_match_simple("^_*(bpf_|trace)", name, 0, 0));
        g_hash_table_insert(stacks->tracing, GSIZE_TO_POINTER(address), GINT_TO_POINTER(answer));
    }
    return answer - 1;
}

static void drop_tracing_frames(WaitStacks *stacks, KeptSample *kept)
{
    size_t count = 0;
    while (count + 1 < kept->record.kernel_frames && is_tracing(stacks, kept->frames[count]))
        count++;
    kept->record.kernel_frames -= count;
    memmove(kept->frames, kept->frames + count,
            kept->size_bytes - sizeof *kept - count * sizeof kept->frames[0]);
}

static KeptSample *steal(WaitStacks *stacks, uint32_t tid)
{
    KeptSample *kept = NULL;
    g_hash_table_steal_extended(stacks->by_tid, GUINT_TO_POINTER(tid), NULL, (void **)&kept);
    *stacks->all_bytes -= kept ? kept->size_bytes : 0;
    return kept;
}

void wait_stacks_put(WaitStacks *stacks, const RawSample *sample)
{
    const SampleRecord *record = sample->record;
    KeptSample *kept = steal(stacks, record->tid);
    /* Of a wait that began before the recording, the kernel holds only the kernel's frames. */
    if (!kept || kept->record.source != record->source || record->end != WALK_TRUNCATED ||
        record->user_frames > 0) {
        g_clear_pointer(&kept, kept_sample_free);
        kept = kept_sample_new(sample, *stacks->all_bytes < max_with_copy_bytes);
        drop_tracing_frames(stacks, kept);
    }
    *stacks->all_bytes += kept->size_bytes;
    g_hash_table_insert(stacks->by_tid, GUINT_TO_POINTER(record->tid), kept);
}

KeptSample *wait_stacks_take(WaitStacks *stacks, const WaitRecord *wait)
{
    g_autoptr(KeptSample) kept = steal(stacks, wait->tid);
    return kept && kept->record.source == wait->stack ? g_steal_pointer(&kept) : NULL;
}

static gboolean has_ended(void *tid, void *value, void *context)
{
    const KeptSample *kept = value;
    const Process *process = kept->sample.process;
    if (!process->ended_ns &&
        (!process->space || process_has_thread(process, GPOINTER_TO_INT(tid))))
        return false;
    *((WaitStacks *)context)->all_bytes -= kept->size_bytes;
    return true;
}

void wait_stacks_forget_ended(WaitStacks *stacks)
{
    g_hash_table_foreach_remove(stacks->by_tid, has_ended, stacks);
}
