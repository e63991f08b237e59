/* The program that one recording's uprobes run. The kernel calls it only in the target's processes.
 *
 * It can be preempted, so it keeps nothing for its CPU but counters, and adds to those atomically.
 */
#include "bpf/probe_callers.h"
#include "bpf/probe_heirs.h"
#include "bpf/probe_values.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* The daemon sets the sizes. By an event's number and a place in a page. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, Spot);
} spots SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, Emitter);
} emitters SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} span_drops SEC(".maps");

Allowance common_allowance;

/* A second's first events are taken, and not some here and there: those would never make a pair. */
static __always_inline bool take_from(Allowance *allowance, __u32 limit, __u64 now_ns)
{
    __u32 second = now_ns / 1000000000;
    if (allowance->second < second)
        *allowance = (Allowance){second, 0};
    if (allowance->used >= limit)
        return false;
    __sync_fetch_and_add(&allowance->used, 1);
    return true;
}

/* A flood leaves half of the ring to samples and to rare events. */
static __always_inline bool may_send(Emitter *emitter, __u64 now_ns)
{
    return take_from(&emitter->allowance, OWN_EVENTS_A_SECOND, now_ns) ||
           (take_from(&common_allowance, MAX_EVENTS_A_SECOND, now_ns) && !ring_holds_over(2));
}

static __always_inline bool send_event(const Emitter *emitter, __u32 drops, __u64 now_ns)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const SavedRegisters *registers = (void *)bpf_task_pt_regs(task);
    announce_current(now_ns);
    EventRecord event = {
        .task = {{RECORD_EVENT, visible_pid(task), now_ns}, visible_tid(task), control.timer},
        .site = emitter->site,
        .cpu = bpf_get_smp_processor_id(),
        .stack_pointer = registers->sp,
        .span_drops = drops,
    };
    __builtin_memcpy(event.comm, task->comm, sizeof event.comm);
    __u64 value_count = emitter->value_count;
    if (value_count > 0 && (!control.only_uid || is_dumpable(task)))
        read_values(emitter, &event);

    barrier_var(value_count);
    if (value_count > MAX_PROBE_VALUES)
        return false;
    __u64 size_bytes = sizeof event - sizeof event.values + value_count * sizeof event.values[0];
    return bpf_ringbuf_output(&ring, &event, size_bytes, wake_flag(now_ns, false)) == 0;
}

typedef struct {
    __u64 time_ns;
    __u32 first_emitter;
} Hit;

static long emit(__u32 index, const Hit *hit)
{
    __u32 number = hit->first_emitter + index;
    Emitter *emitter = bpf_map_lookup_elem(&emitters, &number);
    if (!emitter)
        return 1;
    __u32 span = emitter->span;
    __u32 *drops = bpf_map_lookup_elem(&span_drops, &span);
    if (!drops)
        return 1;
    if (!(may_send(emitter, hit->time_ns) && send_event(emitter, *drops, hit->time_ns)) && span)
        __sync_fetch_and_add(drops, 1);
    return 0;
}

/* Until the launcher's exec, the target has no other task. */
static __always_inline bool is_recording(void)
{
    __u32 state = control.state;
    if (state != PROBES_AWAIT_EXEC)
        return state == PROBES_LIVE;
    struct task_struct *task = bpf_get_current_task_btf();
    if (task->flags & PF_FORKNOEXEC && visible_tid(task) == control.launcher_pid)
        return false;
    __sync_val_compare_and_swap(&control.state, PROBES_AWAIT_EXEC, PROBES_LIVE);
    return true;
}

/* Sleepable, since bpf_copy_from_user() takes half as long as bpf_probe_read_user(). */
SEC("uprobe.s")
int on_hit(SavedRegisters *registers)
{
    if (!is_recording() ||
        (control.only_uid && !belongs_to(bpf_get_current_task_btf(), control.only_uid)))
        return 0;
    __u32 key = bpf_get_attach_cookie(registers) * PLACES_IN_PAGE + registers->ip % PLACES_IN_PAGE;
    const Spot *spot = bpf_map_lookup_elem(&spots, &key);
    if (!spot)
        return 0;
    add_one(spot->counter);
    __u64 return_address;
    if (spot->counts_by_return_address &&
        !bpf_copy_from_user(&return_address, sizeof return_address, (void *)registers->sp))
        count_caller(spot->counter, return_address & ~FRAME_IS_EXACT, control.timer);
    if (spot->counts_by_own_address)
        count_caller(spot->counter, registers->ip | FRAME_IS_EXACT, control.timer);
    if (spot->emitter_count > 0) {
        Hit hit = {bpf_ktime_get_ns(), spot->first_emitter};
        bpf_loop(spot->emitter_count, emit, &hit, 0);
    }
    return 0;
}
