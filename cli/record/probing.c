#include "cli/record/probing.h"

#include "common/cgroup_processes.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/probe_message.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

void probing_clear(Probing *probing)
{
    g_clear_pointer(&probing->places, places_free);
    g_clear_pointer(&probing->mappings, g_ptr_array_unref);
}

static bool is_asked_for(const PlaceOptions *options)
{
    return options->counts || options->probes || options->spans;
}

bool probing_check(const PlaceOptions *options, const QuarryOptions *quarry, GError **error)
{
    if (quarry->all && is_asked_for(options))
        return fail_usage(error, PROBES_NEED_TARGET_MESSAGE);
    return places_check(options, error);
}

static const ProbeSite *site_at(const Places *places, size_t index)
{
    return &g_array_index(places->sites, ProbeSite, index);
}

static bool fit_limits(Places *places, GError **error)
{
    size_t count = places->sites->len;
    for (size_t i = count; count > MAX_PROBE_SITES && i-- > 0;)
        if (site_at(places, i)->is_optional)
            g_array_remove_index(places->sites, i);
    if (places->sites->len > MAX_PROBE_SITES)
        return fail(error, "that is %u instructions to probe, and the limit is %d; ask for fewer",
                    places->sites->len, MAX_PROBE_SITES);
    if (places->sites->len < count)
        log_message("the probes of profd.h are left out: with them there would be more than %d",
                    MAX_PROBE_SITES);
    return true;
}

/* A target whose binaries cannot be searched for the probes of profd.h is still sampled. */
static bool adopt(Probing *probing, const PlaceOptions *options, Places *places, GError **error)
{
    probing->places = places;
    if (!places && !is_asked_for(options)) {
        g_clear_error(error);
        return true;
    }
    return places && fit_limits(places, error);
}

/* See daemon/probes/order.h. */
static bool needs_confinement(const Places *places)
{
    for (size_t i = 0; geteuid() != 0 && i < places->sites->len; i++) {
        const ProbeSite *site = site_at(places, i);
        struct stat status;
        if (!site->is_optional &&
            fstat(g_array_index(places->fds, int, site->binary), &status) == 0 &&
            status.st_uid != geteuid())
            return true;
    }
    return false;
}

/* The kernel looks at an instruction only when it first puts a breakpoint there, and during an exec
 * it keeps a refusal to itself. So the command has its binaries mapped while it waits to start. */
static GPtrArray *map_binaries(const Places *places)
{
    GPtrArray *mappings = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref);
    for (size_t i = 0; i < places->fds->len; i++) {
        GMappedFile *file =
            g_mapped_file_new_from_fd(g_array_index(places->fds, int, i), false, NULL);
        if (file)
            g_ptr_array_add(mappings, file);
    }
    return mappings;
}

bool probing_prepare_command(Probing *probing, const PlaceOptions *options, char *const *command,
                             GError **error)
{
    if (!command_check(command[0], error) ||
        !adopt(probing, options, places_in_command(options, command, error), error))
        return false;
    if (!probing->places)
        return true;
    probing->mappings = map_binaries(probing->places);
    return !needs_confinement(probing->places) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ||
           fail_errno(error, "cannot keep the command from gaining rights");
}

static GArray *quarry_pids(const Quarry *quarry)
{
    if (quarry->kind == TARGET_CGROUP)
        return cgroup_processes(g_array_index(quarry->fds, int, 0));
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    for (size_t i = 0; i < quarry->fds->len; i++) {
        g_autofree char *about =
            file_read("/proc/self/fdinfo/%d", g_array_index(quarry->fds, int, i));
        pid_t pid = text_field_number(about, "Pid:", -1);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    return pids;
}

bool probing_prepare_running(Probing *probing, const PlaceOptions *options, const Quarry *quarry,
                             GError **error)
{
    g_autoptr(GArray) pids = quarry_pids(quarry);
    if (pids->len == 0)
        return !is_asked_for(options) ||
               fail(error, "no process runs there, so there is nothing to probe; start one first");
    return adopt(probing, options, places_in_processes(options, pids, error), error);
}

void probing_send(const Probing *probing, int connection)
{
    const Places *places = probing->places;
    if (!places || places->sites->len == 0)
        return;
    for (size_t i = 0; i < places->fds->len; i++)
        request_send(connection,
                     &(Request){.kind = CONTROL_BINARY, .binary_path = places->paths->pdata[i]},
                     &g_array_index(places->fds, int, i), 1, NULL);
    for (size_t i = 0; i < places->sites->len; i++)
        request_send(connection, &(Request){.kind = CONTROL_SITE, .site = *site_at(places, i)},
                     NULL, 0, NULL);
}
