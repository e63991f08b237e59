/* Writes a made-up host's samples to a store, and prints the CPU time that this took in seconds.
 *
 *     store_load STORE record|continuous build|server SAMPLES_A_SECOND SECONDS
 */
#include "common/clock.h"
#include "store/retention.h"
#include "tests/tools/made_up_host.h"

#include <stdio.h>

/* A midnight in 2024. */
#define START_NS (INT64_C(1728000000) * NS_PER_SECOND)
#define LIMITS ((RetentionLimits){.max_size_bytes = INT64_C(1) << 30})

static bool retain(Retention *retention, int64_t now_ns, GError **error)
{
    for (bool more = retention != NULL; more;)
        if (!retention_step(retention, now_ns, &more, error))
            return false;
    return true;
}

/* Flushes as the daemon does. */
static bool feed(MadeUpHost *host, Retention *retention, int64_t rate, int64_t seconds,
                 GError **error)
{
    RecordingWriter *writer = made_up_host_writer(host);
    int64_t now_ns = START_NS;
    for (int64_t second = 1; second <= seconds; second++) {
        for (int64_t i = 0; i < rate; i++)
            made_up_host_sample(host, now_ns + i * NS_PER_SECOND / rate);
        now_ns += NS_PER_SECOND;
        bool is_due = !retention || now_ns % CONTINUOUS_BIN_NS == 0;
        if ((is_due || recording_writer_is_laden(writer)) &&
            !(recording_writer_flush(writer, now_ns, error) && retain(retention, now_ns, error)))
            return false;
    }
    return recording_writer_finish(writer, now_ns, 0, error);
}

static bool load(char **argv, GError **error)
{
    bool continuous = g_str_equal(argv[2], "continuous");
    HostShape shape = g_str_equal(argv[3], "build") ? BUILD_HOST : SERVER_HOST;
    int64_t rate = MAX(1, g_ascii_strtoll(argv[4], NULL, 10));
    RecordingInfo info = {.event = "cpu-clock",
                          .frequency_hz = rate,
                          .period_ns = NS_PER_SECOND / rate,
                          .start_ns = START_NS};
    g_autoptr(Store) store = store_open(argv[1], STORE_CREATE, error);
    g_autoptr(MadeUpHost) host =
        store ? made_up_host_new(&shape, store, &info, continuous, error) : NULL;
    g_autoptr(Retention) retention =
        host && continuous ? retention_new(store, &LIMITS, NULL) : NULL;
    return host && feed(host, retention, rate, g_ascii_strtoll(argv[5], NULL, 10), error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    int64_t began_ns = clock_now_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (argc != 6 || !load(argv, &error)) {
        g_printerr("store_load: %s\n", error ? error->message : "it takes five arguments");
        return 1;
    }
    printf("%f\n", (double)(clock_now_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns) / NS_PER_SECOND);
    return 0;
}
