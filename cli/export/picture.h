/* What the SVG and the HTML report share. */
#pragma once

#include "analysis/function_table.h"
#include "analysis/selection.h"

#include <stdio.h>

/* What a function's colour says. The page's scripts know these by number. */
typedef enum {
    CODE_OWN,
    CODE_LIBRARY,
    CODE_KERNEL,
    CODE_UNNAMED,
} CodeKind;

CodeKind picture_code_kind(const Function *function);

/* The command, or else what stands for it. Printable. */
char *picture_title(const Selection *selection);

/* Printable lines: which samples these are, and then any warnings about them. One is that the
 * threads mostly waited, unless the picture shows that itself. */
GStrv picture_caption(const Selection *selection, bool shows_waits);

/* Any bytes as text for XML or HTML. */
char *picture_escape(const char *bytes);

/* Prints `template` with its n-th "@@" replaced by values[n], as it is. */
void picture_fill(FILE *stream, const char *template, const char *const *values);
