/* A timeline's entries for spans, phases and marks: one for each name. */
#pragma once

#include "analysis/timeline.h"

void executions_fill(Timeline *timeline, TimelineBy by);
