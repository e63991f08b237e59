/* A timeline for people, and for programs. */
#pragma once

#include "analysis/timeline.h"
#include "cli/table.h"

void timeline_print(const Screen *screen, const Timeline *timeline);

/* docs/timeline.md has the layout. */
json_t *timeline_json(const Timeline *timeline);
