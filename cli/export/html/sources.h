/* The report's source files. A report gets shared, so it holds only the text around sampled code.
 */
#pragma once

#include "analysis/function_table.h"
#include "analysis/selection.h"
#include "cli/table.h"

/* An array with each file that has samples, the user's first, and then by total time:
 *
 *   path, name, own, warnings
 *   functions  [function, first line, last line] for each that has sampled code in the file
 *   lines      [line, total, own, self, notes] for each with samples; a note is [text, weight]
 *   excerpts   [first line, text of that and the next lines]
 */
json_t *html_sources(const Selection *selection, const FunctionTable *table,
                     const char *const *directories);
