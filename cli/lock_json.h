#pragma once

#include "analysis/locks.h"
#include "cli/line_texts.h"
#include "cli/table.h"

/* The members that `locks --json` adds to those of every report. */
json_t *locks_json(const Locks *locks, LineTexts *texts);
