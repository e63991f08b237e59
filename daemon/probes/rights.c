#include "daemon/probes/rights.h"

#include "common/files.h"
#include "daemon/target.h"

enum {
    /* Over all attempts at one process. The first is always finished. */
    MOST_THREAD_LOOKS = 2048,
};

static bool allow_status(const ProbeRights *rights, const char *status)
{
    return text_field(status, "CapPrm:\t0000000000000000") &&
           (!rights->needs_confinement || text_field(status, "NoNewPrivs:\t1"));
}

bool probe_rights_allow_thread(const ProbeRights *rights, pid_t tid)
{
    if (rights->client == 0)
        return true;
    g_autofree char *status = file_read("/proc/%d/status", tid);
    return allow_status(rights, status) && process_is_owned_by(tid, rights->client);
}

/* Leaves out those that have ended. False if one is not allowed. */
static bool vet_threads(const ProbeRights *rights, pid_t pid, GArray *threads)
{
    for (size_t i = threads->len; i-- > 0;) {
        g_autofree char *status =
            file_read("/proc/%d/task/%d/status", pid, g_array_index(threads, pid_t, i));
        if (!status)
            g_array_remove_index_fast(threads, i);
        else if (!allow_status(rights, status))
            return false;
    }
    return true;
}

/* A listing can miss threads. It has not, if as many as the kernel counts outlive that count. */
static bool are_all_threads(pid_t pid, const GArray *threads)
{
    g_autofree char *status = file_read("/proc/%d/status", pid);
    int64_t missing = text_field_number(status, "Threads:", -1);
    for (size_t i = 0; i < threads->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task/%d", pid, g_array_index(threads, pid_t, i));
        missing -= g_file_test(path, G_FILE_TEST_EXISTS);
    }
    return missing == 0;
}

bool probe_rights_allow_process(const ProbeRights *rights, pid_t pid)
{
    if (rights->client == 0)
        return true;
    for (size_t looks = 0; looks < MOST_THREAD_LOOKS && process_is_owned_by(pid, rights->client);) {
        g_autoptr(GArray) threads = process_threads(pid);
        looks += threads->len + 1;
        if (!vet_threads(rights, pid, threads))
            return false;
        if (threads->len > 0 && are_all_threads(pid, threads))
            return true;
    }
    return false;
}
