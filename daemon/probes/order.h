/* The probes that a client asks for, and whether it may have them.
 *
 * Root parses no binary, so it cannot tell that an offset is the start of an instruction, and a
 * breakpoint inside one changes what a program does. A member's breakpoints therefore go only where
 * the member could write anyway: into their own processes, and in a file of another's only if that
 * process can never gain rights.
 */
#pragma once

#include "common/probe_site.h"
#include "daemon/probes/instruction.h"
#include "daemon/probes/rights.h"
#include "daemon/target.h"

#include <sys/stat.h>

typedef struct {
    int fd;
    char *path; /* only a name, which the client chose */
    struct stat status;
} ProbedBinary;

typedef struct {
    GArray *binaries; /* of ProbedBinary */
    GArray *sites;    /* of ProbeSite */
} ProbeOrder;

ProbeOrder *probe_order_new(void);
void probe_order_free(ProbeOrder *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeOrder, probe_order_free)

/* `fd` stays the caller's. It must be open for reading, which shows that the client may do that. */
bool probe_order_add_binary(ProbeOrder *order, int fd, const char *path, GError **error);
/* Takes over the contents of `site`, whose binary must have been added. */
bool probe_order_add_site(ProbeOrder *order, ProbeSite *site, GError **error);

/* Gives whether there were any. */
bool probe_order_drop_optional(ProbeOrder *order);

static inline const ProbeSite *probe_order_site(const ProbeOrder *order, size_t index)
{
    return &g_array_index(order->sites, ProbeSite, index);
}

static inline const ProbedBinary *probe_order_binary(const ProbeOrder *order, const ProbeSite *site)
{
    return &g_array_index(order->binaries, ProbedBinary, site->binary);
}

/* Fails for INSTRUCTION_UNFIT. */
bool probe_order_read_instruction(const ProbeOrder *order, const ProbeSite *site,
                                  InstructionKind *kind, GError **error);

/* The processes of `target` that are to be probed, as an array of pid_t. Sets what else than
 * its client `rights` holds. */
GArray *probe_order_processes(const ProbeOrder *order, const Target *target, ProbeRights *rights,
                              GError **error);
