/* The text of a selection's lines, where it can be trusted. Each file is read once. */
#pragma once

#include "analysis/selection.h"

typedef struct LineTexts LineTexts;

/* The arguments outlive the result. `source_directories` may be NULL. */
LineTexts *line_texts_new(const Selection *selection, const char *const *source_directories);
void line_texts_free(LineTexts *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTexts, line_texts_free)

/* That line of the frame's file. NULL if it is not found, or the file is newer than the binary. */
const char *line_texts_get(LineTexts *texts, const ProfileFrame *frame, uint32_t line);
