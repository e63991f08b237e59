/* Waiting for I/O, and for a CPU. */
#include "analysis/findings/finder.h"

#define LEAST_CPU_WAIT_SHARE 0.1
/* One CPU, and the error of sampling. */
#define MOST_DEMAND_FOR_ONE_CPU 1.1

static const struct {
    Delay delay;
    const char *title;
    const char *evidence;
    const char *remedy;
} io_costs[] = {
    {DELAY_DISK, "Waiting for the disk",
     "Threads were blocked until storage had read or written their data.",
     "Sync less often, read and write larger pieces, keep what you read again in memory, or let "
     "another thread do the I/O."},
    {DELAY_READ, "Waiting for data to read",
     "Threads were blocked in reads until the other end sent more. If a line only waits for its "
     "next job, that is no cost.",
     "Speed up the other end, ask for more at a time, or have several requests under way."},
    {DELAY_WRITE, "Waiting to write",
     "Threads were blocked in writes until the other end took more, or answered.",
     "Speed up the reader, write less, or let another thread do the writing."},
};

void find_io_waits(Inquiry *inquiry)
{
    for (size_t i = 0; i < G_N_ELEMENTS(io_costs); i++) {
        GArray *lines = inquiry->delays[io_costs[i].delay];
        int64_t weight_ns = wait_lines_weigh(lines);
        if (!inquiry_wait_is_notable(inquiry, weight_ns, LEAST_COST_SHARE))
            continue;
        Finding *finding = inquiry_add_waits(inquiry, "io_wait", weight_ns, lines);
        finding->title = g_strdup(io_costs[i].title);
        finding->evidence = g_strdup(io_costs[i].evidence);
        finding->remedy = g_strdup(io_costs[i].remedy);
    }
}

static void add_cpu_wait(Inquiry *inquiry, GArray *lines, double wanted_cpus)
{
    Finding *finding = inquiry_add_waits(inquiry, "cpu_wait", wait_lines_weigh(lines), lines);
    finding->title = g_strdup("Waiting for a CPU");
    finding->evidence = g_strdup_printf(
        "Threads were ready to run, and had to wait. On average, the recording's threads could "
        "have used only %.2f CPUs, so one is enough for their work.",
        wanted_cpus);
    finding->remedy = g_strdup(
        "Look for other load on the machine, a CPU quota, or slow wake-ups, as in a virtual "
        "machine. If profctl timeline shows many threads ready at once, spread their work out.");
}

void find_too_few_cpus(Inquiry *inquiry)
{
    GArray *lines = inquiry->delays[DELAY_CPU];
    int64_t weight_ns = wait_lines_weigh(lines);
    if (!inquiry_wait_is_notable(inquiry, weight_ns, LEAST_CPU_WAIT_SHARE))
        return;
    const Recording *recording = inquiry->recording;
    double wall_ns = MAX(recording->end_ns - recording->start_ns, 1);
    double wanted_cpus = (recording->cpu_ns + recording->runnable_ns) / wall_ns;
    if (wanted_cpus <= MOST_DEMAND_FOR_ONE_CPU) {
        add_cpu_wait(inquiry, lines, wanted_cpus);
        return;
    }
    Finding *finding = inquiry_add_waits(inquiry, "too_few_cpus", weight_ns, lines);
    finding->title = g_strdup("Too few CPUs");
    finding->evidence = g_strdup_printf(
        "Threads were ready to run, and had no CPU. On average, the recording's threads could "
        "have used %.2f CPUs, and got %.2f.",
        wanted_cpus, recording->cpu_ns / wall_ns);
    finding->remedy = g_strdup(
        "Give it more CPUs: check its affinity, its cgroup's CPU quota, and what else runs "
        "on the machine. If it has them all, do less work; more threads will not help.");
}
