/* floor HZ COMMAND...: runs a command under profd's timer with a BPF program that does nothing.
 * No sampling profiler can cost less. The timer covers the cgroup that this program is in. */
#include "common/error.h"
#include "common/files.h"
#include "daemon/timer.h"

#include <bpf/bpf.h>
#include <fcntl.h>

static int open_own_cgroup(void)
{
    g_autofree char *groups = file_read("/proc/self/cgroup");
    const char *own = text_field(groups, "0::");
    g_autofree char *path = g_strdup_printf("%s%.*s", cgroup_mount(), (int)strcspn(own, "\n"), own);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        g_error("usage: floor HZ COMMAND...");
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    int program = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "floor", "Dual MIT/GPL", return_zero,
                                G_N_ELEMENTS(return_zero), NULL);
    const Target target = {.kind = TARGET_CGROUP, .cgroup_fd = open_own_cgroup()};
    const TimerPlan plan = {&target, strtoul(argv[1], NULL, 10), 0, CLOCK_EVENT, false};

    g_autoptr(GError) error = NULL;
    Timer *timer = timer_new(&plan, 1, program, &error);
    int status = 0;
    if (!timer || !g_spawn_sync(NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                                &status, &error))
        g_error("%s", error->message);
    timer_free(timer);
    return status != 0;
}
