#include "daemon/probes/order.h"

#include "common/cgroup_processes.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/probe_message.h"
#include "daemon/mapped_file.h"

#include <fcntl.h>

static void binary_clear(void *pointer)
{
    ProbedBinary *binary = pointer;
    fd_clear(&binary->fd);
    g_free(binary->path);
}

ProbeOrder *probe_order_new(void)
{
    ProbeOrder *order = g_new(ProbeOrder, 1);
    order->binaries = g_array_new(false, false, sizeof(ProbedBinary));
    order->sites = g_array_new(false, false, sizeof(ProbeSite));
    g_array_set_clear_func(order->binaries, binary_clear);
    g_array_set_clear_func(order->sites, (GDestroyNotify)probe_site_clear);
    return order;
}

void probe_order_free(ProbeOrder *order)
{
    g_array_unref(order->binaries);
    g_array_unref(order->sites);
    g_free(order);
}

bool probe_order_add_binary(ProbeOrder *order, int fd, const char *path, GError **error)
{
    if (order->binaries->len >= MAX_PROBED_BINARIES)
        return fail(error, "the probes are in more than %d files; ask for fewer",
                    MAX_PROBED_BINARIES);
    if ((fcntl(fd, F_GETFL) & (O_ACCMODE | O_PATH)) != O_RDONLY)
        return fail(error, "a file to probe must be open for reading");
    /* One that profd cannot open fails later, and only if a site that was asked for is in it. */
    ProbedBinary binary = {.path = g_strdup(path)};
    binary.fd = regular_file_reopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), &binary.status);
    g_array_append_val(order->binaries, binary);
    return true;
}

bool probe_order_add_site(ProbeOrder *order, ProbeSite *site, GError **error)
{
    if (order->sites->len >= MAX_PROBE_SITES)
        return fail(error, "more than %d instructions are to be probed; ask for fewer",
                    MAX_PROBE_SITES);
    if (site->binary >= order->binaries->len)
        return fail(error, "a probe is in no file");
    g_array_append_val(order->sites, *site);
    *site = (ProbeSite){0};
    return true;
}

bool probe_order_drop_optional(ProbeOrder *order)
{
    size_t count = order->sites->len;
    for (size_t i = count; i-- > 0;)
        if (probe_order_site(order, i)->is_optional)
            g_array_remove_index(order->sites, i);
    return order->sites->len < count;
}

bool probe_order_read_instruction(const ProbeOrder *order, const ProbeSite *site,
                                  InstructionKind *kind, GError **error)
{
    const ProbedBinary *binary = probe_order_binary(order, site);
    if (binary->fd < 0)
        return fail(error, "%s is not a regular file that profd can read; copy it to a local disk",
                    binary->path);
    uint8_t bytes[MAX_INSTRUCTION_BYTES] = {0};
    if (site->semaphore_offset >= (uint64_t)binary->status.st_size ||
        pread(binary->fd, bytes, sizeof bytes, (off_t)site->offset) <= 0)
        return fail(error, "%s lies past the end of %s; record again once that is built",
                    site->name, binary->path);
    *kind = probed_instruction_kind(bytes);
    return *kind != INSTRUCTION_UNFIT ||
           fail(error,
                "the kernel cannot probe the instruction of %s, at offset 0x%" G_GINT64_MODIFIER
                "x of %s; probe a line near it with --probe",
                site->name, site->offset, binary->path);
}

static bool check_files(const ProbeOrder *order, const GArray *pids, ProbeRights *rights,
                        GError **error)
{
    const ProbedBinary *foreign = NULL;
    for (size_t i = 0; i < order->sites->len; i++) {
        const ProbedBinary *binary = probe_order_binary(order, probe_order_site(order, i));
        struct stat now;
        if (fstat(binary->fd, &now) < 0 || file_was_written(&binary->status, &now))
            return fail(error, "%s has changed since its probes were placed; record again",
                        binary->path);
        if (!foreign && now.st_uid != rights->client)
            foreign = binary;
    }
    rights->needs_confinement = foreign != NULL;
    for (size_t i = 0; foreign && i < pids->len; i++)
        if (!probe_rights_allow_process(rights, g_array_index(pids, pid_t, i)))
            return fail(error,
                        "%s is not yours, and the target could gain rights by running a setuid "
                        "program; use sudo, or start it with setpriv --no-new-privs",
                        foreign->path);
    return true;
}

static bool choose_processes(GArray *pids, const Target *target, uid_t client, GError **error)
{
    for (size_t i = pids->len; client != 0 && i-- > 0;) {
        pid_t pid = g_array_index(pids, pid_t, i);
        if (probe_rights_allow_process(&(ProbeRights){client, false}, pid))
            continue;
        if (target->kind == TARGET_PROCESSES)
            return fail(error, "process %d has rights that you lack; use sudo to probe it", pid);
        g_array_remove_index(pids, i);
    }
    return pids->len > 0 ||
           fail(error, "no process that you may probe runs in that cgroup; start one first");
}

GArray *probe_order_processes(const ProbeOrder *order, const Target *target, ProbeRights *rights,
                              GError **error)
{
    if (target->kind == TARGET_EVERYTHING) {
        fail(error, PROBES_NEED_TARGET_MESSAGE);
        return NULL;
    }
    g_autoptr(GArray) pids = target->kind == TARGET_CGROUP ? cgroup_processes(target->cgroup_fd)
                                                           : g_array_copy(target->pids);
    return choose_processes(pids, target, rights->client, error) &&
                   check_files(order, pids, rights, error)
               ? g_steal_pointer(&pids)
               : NULL;
}
