#include "tests/tools/made_up_host.h"

#include "common/clock.h"

#define MAX_ENTRIES 64
#define ADDRESSES_A_FUNCTION 8
#define TRUNKS 256
/* A process has as many samples as one of its length has at this rate. */
#define FREQUENCY_HZ 99

typedef struct {
    ProcessInfo info;
    ModuleInfo program;
    int64_t samples_left;
    uint32_t unit;
    char unit_name[12];
    char identity[24];
    char argv[600];
} Job;

struct MadeUpHost {
    HostShape shape;
    RecordingWriter *writer;
    int64_t period_ns;
    uint64_t dice;
    uint64_t last_key;
    Job *jobs;
};

static uint64_t scramble(uint64_t number)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    number = (number ^ number >> 31) * odd;
    return (number ^ number >> 29) * odd >> 32;
}

/* GLib's generator would take as long as the writer does. */
static uint32_t below(MadeUpHost *host, uint32_t limit)
{
    return scramble(++host->dice) * limit >> 32;
}

static uint32_t mostly_low(uint64_t random_bits, uint32_t limit)
{
    uint64_t square = random_bits * random_bits >> 32;
    return (square * square >> 32) * limit >> 32;
}

static void answer(const StackEntry *entry, int64_t location_id, void *context)
{
    g_autoptr(Location) location = location_new();
    uint64_t function = entry->address / ADDRESSES_A_FUNCTION;
    Frame frame = {
        .function = g_strdup_printf("%s::pass_%lu::execute", entry->module->identity, function),
        .file = g_strdup_printf("/src%s/part_%lu.cc", entry->module->path, entry->address / 512),
        .line = 1 + entry->address % 512,
        .own = true,
    };
    g_array_append_val(location->frames, frame);
    recording_writer_set_location(((MadeUpHost *)context)->writer, location_id, location);
}

MadeUpHost *made_up_host_new(const HostShape *shape, Store *store, const RecordingInfo *info,
                             bool continuous, GError **error)
{
    g_autoptr(MadeUpHost) host = g_new0(MadeUpHost, 1);
    host->shape = *shape;
    host->period_ns = info->period_ns;
    host->jobs = g_new0(Job, shape->processes);
    host->writer = (continuous ? recording_writer_new_continuous
                               : recording_writer_new)(store, info, answer, host, error);
    return host->writer ? g_steal_pointer(&host) : NULL;
}

void made_up_host_free(MadeUpHost *host)
{
    g_clear_pointer(&host->writer, recording_writer_free);
    g_free(host->jobs);
    g_free(host);
}

RecordingWriter *made_up_host_writer(const MadeUpHost *host)
{
    return host->writer;
}

uint64_t made_up_host_processes(const MadeUpHost *host)
{
    return host->last_key;
}

static void start_job(MadeUpHost *host, Job *job, int64_t now_ns)
{
    static const char *const tools[] = {"/cc1plus", "/cc1plus", "/cc1plus", "/cc1plus", "/cc1",
                                        "/as",      "/ld",      "/sh",      "/make",    "/test"};
    bool builds = host->shape.builds;
    size_t tool = builds ? below(host, G_N_ELEMENTS(tools)) : 0;
    bool compiles = tools[tool][1] == 'c';
    uint64_t key = ++host->last_key;
    int64_t life_ns = (10 + below(host, compiles ? 3990 : 90)) * NS_PER_MS;
    uint64_t module_key = tool == G_N_ELEMENTS(tools) - 1 ? key + 100 : 1 + MAX(tool, 3);
    job->samples_left = builds ? 1 + life_ns * FREQUENCY_HZ / NS_PER_SECOND : INT64_MAX;
    job->unit = key % host->shape.units;
    g_snprintf(job->unit_name, sizeof job->unit_name, "%u", job->unit);
    g_snprintf(job->identity, sizeof job->identity, "build%lu", module_key);
    g_snprintf(job->argv, sizeof job->argv, "%s %0*lu", tools[tool], compiles ? 500 : 60, key);
    job->program = (ModuleInfo){module_key, tools[tool], job->identity, job->identity, 0};
    job->info = (ProcessInfo){.key = key,
                              .pid = 1 + key % 4000000,
                              .parent_pid = 1,
                              .uid = 1000,
                              .comm = tools[tool] + 1,
                              .argv = job->argv,
                              .unit = job->unit_name,
                              .start_ns = now_ns,
                              .end_ns = builds ? now_ns + life_ns : 0};
}

/* The leaf's function and the way to it decide the few callers next to it, and the trunk that they
 * stand on. Trunks part from each other one level at a time. Tools are small and shallow. */
static size_t walk(MadeUpHost *host, const Job *job, StackEntry *entries)
{
    bool is_large = job->info.comm[0] == 'c';
    uint32_t addresses = host->shape.addresses / (is_large ? 1 : 20) + 1;
    uint32_t sites = addresses / 4 + 1;
    uint64_t leaf = mostly_low(scramble(++host->dice), addresses);
    uint64_t way = mostly_low(scramble(++host->dice), host->shape.ways);
    uint64_t seed = scramble(leaf / ADDRESSES_A_FUNCTION << 32 | way);
    size_t count = 0;
    entries[count++] = (StackEntry){&job->program, leaf, ROLE_LEAF};
    for (uint64_t left = 2 + seed % 5; left > 0; left--)
        entries[count++] =
            (StackEntry){&job->program, mostly_low(scramble(seed << 8 | left), sites), ROLE_CALLER};
    uint64_t trunk = mostly_low(scramble(seed), TRUNKS);
    for (uint64_t level = is_large ? 16 + trunk % 16 : 4; level > 0; level--) {
        uint64_t branch = level < 16 ? trunk % (1U << level / 2) : trunk;
        entries[count++] =
            (StackEntry){&job->program, scramble(branch << 8 | level) % sites, ROLE_CALLER};
    }
    return count;
}

uint32_t made_up_host_sample(MadeUpHost *host, int64_t time_ns)
{
    Job *job = &host->jobs[below(host, host->shape.processes)];
    if (job->samples_left == 0)
        start_job(host, job, time_ns);
    job->samples_left--;
    StackEntry entries[MAX_ENTRIES];
    Sample sample = {
        time_ns, host->period_ns,          &job->info,           job->info.pid, job->info.comm,
        entries, walk(host, job, entries), .end = STACK_COMPLETE};
    recording_writer_add_sample(host->writer, &sample);
    return job->unit;
}
