/* Picks the waits that are kept, when a CPU has more than the daemon should take.
 *
 * A wait as long as the CPU's present grain is always kept as it is. Shorter ones use up what their
 * thread has prepaid, and the one that overdraws it pays for those to come. So each is picked in
 * proportion to its length, and a thread's total is exact but for its last payment.
 */
#pragma once

#include "bpf/output.h"
#include "bpf/wait_records.h"

enum {
    WAIT_COST_NS = 50000, /* 20,000 a second */
    WAIT_CROWDED_COST_NS = 16 * WAIT_COST_NS,
    WAIT_FREE_DEBT_NS = 500000000,
    WAIT_FINEST_GRAIN_NS = 8000,
    WAIT_DOUBLES_EACH_NS = 20000000,
    WAIT_MAX_DOUBLINGS = 12,
};

/* When this CPU's records so far would have ended, at the highest rate. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} paid_at SEC(".maps");

static __always_inline __u64 *this_cpus_paid_at_ns(void)
{
    __u32 zero = 0;
    return bpf_map_lookup_elem(&paid_at, &zero);
}

static __always_inline __u64 wait_grain_ns(__u64 now_ns)
{
    const __u64 *paid_at_ns = this_cpus_paid_at_ns();
    if (!paid_at_ns || *paid_at_ns < now_ns + WAIT_FREE_DEBT_NS)
        return 0;
    __u64 doublings = (*paid_at_ns - now_ns - WAIT_FREE_DEBT_NS) / WAIT_DOUBLES_EACH_NS;
    return (__u64)WAIT_FINEST_GRAIN_NS
           << (doublings < WAIT_MAX_DOUBLINGS ? doublings : WAIT_MAX_DOUBLINGS);
}

static __always_inline void pay_for_record(__u64 now_ns)
{
    const __u64 most_ns =
        now_ns + WAIT_FREE_DEBT_NS + (WAIT_MAX_DOUBLINGS + 1ULL) * WAIT_DOUBLES_EACH_NS;
    __u64 *paid_at_ns = this_cpus_paid_at_ns();
    if (!paid_at_ns || *paid_at_ns > most_ns)
        return;
    *paid_at_ns = (*paid_at_ns > now_ns ? *paid_at_ns : now_ns) +
                  (ring_holds_over(4) ? WAIT_CROWDED_COST_NS : WAIT_COST_NS);
}

/* False if the wait is passed over. Otherwise its times are those of all that it stands for. */
static __always_inline bool keep_wait(Waiter *waiter, __u64 now_ns)
{
    WaitRecord *wait = &waiter->wait;
    __u64 length_ns = wait->blocked_ns + wait->runnable_ns;
    __u64 grain_ns = wait_grain_ns(now_ns);
    wait->stands_for = 1;
    if (length_ns >= grain_ns || length_ns == 0)
        return length_ns > 0;
    waiter->prepaid_ns -= (__s64)length_ns;
    if (waiter->prepaid_ns >= 0)
        return false;
    __u64 payment_ns = grain_ns + bpf_get_prandom_u32() % grain_ns;
    waiter->prepaid_ns += (__s64)payment_ns;
    wait->stands_for = (payment_ns + length_ns / 2) / length_ns;
    wait->blocked_ns = wait->blocked_ns * payment_ns / length_ns;
    wait->runnable_ns = payment_ns - wait->blocked_ns;
    return true;
}

/* For how many a wake stands that ends so long a hold, or 0 if it is passed over. */
static __always_inline __u32 wake_weight(__u64 held_ns, __u64 now_ns)
{
    __u32 one_in = wait_grain_ns(now_ns) / (held_ns + 1) + 1;
    return bpf_get_prandom_u32() % one_in == 0 ? one_in : 0;
}
