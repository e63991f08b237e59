#include "daemon/cpus.h"

#include "common/files.h"
#include "daemon/event_set.h"

#include <unistd.h>

/* An event that only counts the time for which it has been enabled, and so stops with its CPU. */
typedef struct {
    int fd;
    uint64_t enabled_ns;
} Canary;

struct CpuWatch {
    GHashTable *canaries; /* by CPU */
};

GArray *cpus_parse(const char *list)
{
    GArray *cpus = g_array_new(false, false, sizeof(int));
    for (char *at = (char *)list; at && g_ascii_isdigit(*at); at += *at == ',') {
        int cpu = strtol(at, &at, 10);
        for (int last = *at == '-' ? strtol(at + 1, &at, 10) : cpu; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

GArray *cpus_read(const char *which)
{
    g_autofree char *list = file_read("/sys/devices/system/cpu/%s", which);
    return cpus_parse(list);
}

static void canary_free(void *pointer)
{
    Canary *canary = pointer;
    close(canary->fd);
    g_free(canary);
}

static bool canary_lives(Canary *canary)
{
    struct {
        uint64_t count, enabled_ns;
    } values;
    if (!canary || read(canary->fd, &values, sizeof values) != sizeof values ||
        values.enabled_ns == canary->enabled_ns)
        return false;
    canary->enabled_ns = values.enabled_ns;
    /* It may have counted for a part of the interval. A second look tells. */
    return read(canary->fd, &values, sizeof values) == sizeof values &&
           values.enabled_ns > canary->enabled_ns;
}

CpuWatch *cpu_watch_new(void)
{
    CpuWatch *watch = g_new(CpuWatch, 1);
    watch->canaries = g_hash_table_new_full(NULL, NULL, NULL, canary_free);
    g_array_unref(cpu_watch_take_arrivals(watch));
    return watch;
}

void cpu_watch_free(CpuWatch *watch)
{
    g_hash_table_unref(watch->canaries);
    g_free(watch);
}

GArray *cpu_watch_take_arrivals(CpuWatch *watch)
{
    struct perf_event_attr attributes = event_attributes(PERF_COUNT_SW_DUMMY);
    attributes.disabled = false;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;

    GArray *arrivals = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) online = cpus_read("online");
    for (size_t i = 0; i < online->len; i++) {
        int cpu = g_array_index(online, int, i);
        if (canary_lives(g_hash_table_lookup(watch->canaries, GINT_TO_POINTER(cpu))))
            continue;
        Canary canary = {.fd = event_open(&attributes, -1, cpu, 0)};
        if (canary.fd < 0)
            continue;
        g_hash_table_insert(watch->canaries, GINT_TO_POINTER(cpu),
                            g_memdup2(&canary, sizeof canary));
        g_array_append_val(arrivals, cpu);
    }
    return arrivals;
}
