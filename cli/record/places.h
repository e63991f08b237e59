/* Turns --count, --probe and --span into the instructions to probe, before the target starts. */
#pragma once

#include "common/probe_site.h"

#include <glib.h>

/* Each list may be NULL. */
typedef struct {
    GStrv counts; /* FUNCTION */
    GStrv probes; /* NAME=PLACE */
    GStrv spans;  /* NAME=PLACE[,PLACE] */
} PlaceOptions;

typedef struct {
    GArray *fds;      /* of int: each binary that has a site, open for reading */
    GPtrArray *paths; /* of those, as a recording names its modules */
    /* Of ProbeSite. Where several are on one instruction, they act in this order. */
    GArray *sites;
} Places;

/* Only their form, with no look at a binary. */
bool places_check(const PlaceOptions *options, GError **error);

/* Both also give the probes of profd.h that they come across. The first looks in the command's
 * program and the libraries that it needs, and the second in all that the processes have mapped. */
Places *places_in_command(const PlaceOptions *options, char *const *command, GError **error);
Places *places_in_processes(const PlaceOptions *options, const GArray *pids, GError **error);

void places_free(Places *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, places_free)
