#pragma once

#include "analysis/locks.h"
#include "cli/line_texts.h"

/* The text of `profctl locks`, with at most `limit` locks. */
void locks_print(const Selection *selection, const Locks *locks, LineTexts *texts, unsigned limit);
