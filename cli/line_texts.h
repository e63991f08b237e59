/* The text of a selection's lines, where it can be trusted. Each file is read once. */
#pragma once

#include "analysis/line_reader.h"
#include "analysis/selection.h"

typedef struct LineTexts LineTexts;

/* The arguments outlive the result. `source_directories` may be NULL. */
LineTexts *line_texts_new(const Selection *selection, const char *const *source_directories);
void line_texts_free(LineTexts *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTexts, line_texts_free)

/* Its context is a LineTexts. A file that is newer than its binary has no lines. */
LineReader line_texts_get;
