/* Which tasks a client's breakpoints may go into. A task that cannot be read is never one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t client;
    bool needs_confinement; /* they are in a file of another's, so it must never gain rights */
} ProbeRights;

/* For just before an event is opened on it: its id may have passed to another task. */
bool probe_rights_allow_thread(const ProbeRights *rights, pid_t tid);

/* Whether they allow all of its threads at one moment, and so all that it starts later. */
bool probe_rights_allow_process(const ProbeRights *rights, pid_t pid);
