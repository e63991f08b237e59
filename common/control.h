/* What profctl and profd say to each other, as messages (message.h).
 *
 * A connection carries one request. CONTROL_RECORD is answered by CONTROL_STARTED and then
 * CONTROL_PROGRESS, until the client sends CONTROL_STOP or hangs up. Every request ends in
 * CONTROL_DONE or CONTROL_FAILED. A request names no path: processes and cgroups are descriptors.
 *
 * CONTROL_RECORD may follow the binaries to be probed, and then their sites, one a message.
 *
 * To repeat a command, the client follows each whole run with CONTROL_NEXT_RUN, which is answered
 * by CONTROL_STARTED too, and the last one with CONTROL_LAST_RUN. A run that is stopped is partial.
 */
#pragma once

#include "common/events.h"
#include "common/message.h"
#include "common/probe_site.h"

#define DEFAULT_CONFIG_PATH "/etc/profd/profd.conf"
#define DEFAULT_STORE_PATH "/var/lib/profd/profd.db"
#define DEFAULT_SOCKET_PATH "/run/profd/control"
#define PROFD_GROUP "profd"

typedef enum {
    CONTROL_RECORD,
    CONTROL_STOP,
    CONTROL_STATUS, /* is done with a DaemonStatus */
    CONTROL_DELETE,
    CONTROL_VACUUM,
    CONTROL_STARTED,  /* "(xay)": the recording's id and its store */
    CONTROL_PROGRESS, /* "t": samples so far */
    CONTROL_DONE,     /* "ay": a warning, or nothing */
    CONTROL_FAILED,   /* "ay": the message */
    CONTROL_NEXT_RUN, /* as CONTROL_RECORD, of which only the target and the launcher count */
    CONTROL_LAST_RUN,
    CONTROL_BINARY,  /* "ay": its module's name; with its descriptor */
    CONTROL_SITE,    /* see probe_message.h */
    CONTROL_WARNING, /* "ay"; of a recording that goes on */
} ControlMessage;

typedef enum {
    TARGET_PROCESSES, /* a pidfd for each */
    TARGET_CGROUP,    /* its folder */
    TARGET_EVERYTHING,
} TargetKind;

enum {
    MAX_NAME_BYTES = 200,
    MAX_COMMAND_BYTES = 4096,
};

/* Only `kind` and the fields for it are used. Owns its strings. */
typedef struct {
    ControlMessage kind;

    TargetKind target;
    const SampledEvent *event;
    uint32_t frequency_hz;
    uint32_t owner_uid;    /* heeded only from root */
    uint32_t launcher_pid; /* see Stream */
    bool off_cpu;
    char *name; /* may be NULL */
    char *command;

    int64_t recording_id;

    char *binary_path;
    ProbeSite site;
} Request;

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

bool request_send(int socket, const Request *request, const int *fds, size_t fd_count,
                  GError **error);
bool request_parse(uint32_t kind, GBytes *body, Request *request, GError **error);

/* A name must not be taken for an id, nor disturb a terminal. */
bool recording_name_check(const char *name, GError **error);

typedef struct {
    int64_t pid;
    int64_t uptime_ns;
    int64_t cpu_ns;       /* of the daemon and its workers */
    int64_t memory_bytes; /* likewise: what is resident */
    int64_t frequency_hz; /* of the always-on profile */
    int64_t samples;      /* of the always-on profile, since the daemon started */
    int64_t copied;       /* of those, how many needed a copy of the stack */
    int64_t lost;
    int64_t recordings; /* that are running */
    int64_t max_size_bytes;
    int64_t max_age_ns;
} DaemonFigures;

typedef struct {
    DaemonFigures figures;
    char *store_path;
    GStrv problems; /* each with its remedy */
} DaemonStatus;

void daemon_status_clear(DaemonStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonStatus, daemon_status_clear)

GVariant *daemon_status_encode(const DaemonStatus *status);
bool daemon_status_decode(GBytes *body, DaemonStatus *status, GError **error);

/* Fails for a path that is too long for a socket. */
struct sockaddr_un;
bool control_address(const char *path, struct sockaddr_un *address, GError **error);
