/* A recording's probes on profctl's side: finds their places, and tells the daemon. */
#pragma once

#include "cli/record/places.h"
#include "cli/record/quarry.h"

typedef struct {
    Places *places;      /* NULL if there is nothing to probe */
    GPtrArray *mappings; /* of GMappedFile */
} Probing;

void probing_clear(Probing *probing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probing, probing_clear)

bool probing_check(const PlaceOptions *options, const QuarryOptions *quarry, GError **error);

/* Before the command is forked. */
bool probing_prepare_command(Probing *probing, const PlaceOptions *options, char *const *command,
                             GError **error);
/* For processes or a cgroup. */
bool probing_prepare_running(Probing *probing, const PlaceOptions *options, const Quarry *quarry,
                             GError **error);

/* Ahead of CONTROL_RECORD. A daemon that refuses says why in its answer to that. */
void probing_send(const Probing *probing, int connection);
