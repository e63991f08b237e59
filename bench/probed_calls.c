/* probed_calls emulated|stepped [OFFSET]: prints the CPU nanoseconds of a call to that function.
 * With its offset in this file, it first puts a uprobe there whose BPF program does nothing. */
#include "common/clock.h"
#include "common/files.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CALLS = 50000,
};

static volatile int sink;

/* Begins with a push. */
__attribute__((noinline)) static void emulated(void)
{
    __asm__ volatile("" ::: "rbx");
}

__attribute__((noinline)) static void stepped(void)
{
    sink++;
}

static void probe_with_nothing(uint64_t offset)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, "empty", "Dual MIT/GPL", return_zero,
                                G_N_ELEMENTS(return_zero), NULL);
    g_autofree char *type = file_read("/sys/bus/event_source/devices/uprobe/type");
    const struct perf_event_attr attributes = {.size = sizeof attributes,
                                               .type = text_field_number(type, "", -1),
                                               .uprobe_path = (uintptr_t) "/proc/self/exe",
                                               .probe_offset = offset};
    int event = syscall(SYS_perf_event_open, &attributes, getpid(), -1, -1, 0);
    if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) < 0)
        g_error("cannot attach an empty uprobe: %s", g_strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc < 2)
        g_error("usage: probed_calls emulated|stepped [OFFSET]");
    if (argc > 2)
        probe_with_nothing(strtoull(argv[2], NULL, 16));
    void (*function)(void) = g_str_equal(argv[1], "emulated") ? emulated : stepped;
    int64_t start_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < CALLS; i++)
        function();
    printf("%f\n", (double)(clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / CALLS);
    return 0;
}
