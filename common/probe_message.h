/* A ProbeSite as the body of a message. */
#pragma once

#include "common/probe_site.h"

#include <glib.h>

#define PROBE_SITE_TYPE "(uttubbayayayayua(xyyyyybbay))"

#define PROBES_NEED_TARGET_MESSAGE                                                                 \
    "probes cannot go into every process; give --pid, --unit, --cgroup or -- COMMAND in place of " \
    "--all"

enum {
    MAX_PROBED_BINARIES = 256,
    MAX_PROBE_TEXT_BYTES = 4096, /* of a function's name or a path */
};

GVariant *probe_site_encode(const ProbeSite *site);

/* Whether it is sound in itself: its binary and its offsets are not looked at. `site` is to be
 * cleared either way. */
bool probe_site_decode(GVariant *body, ProbeSite *site);
