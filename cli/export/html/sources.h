/* The report's source files. A report gets shared, so it holds only the text around sampled code.
 */
#pragma once

#include "cli/export/html/views.h"
#include "cli/table.h"

/* An array with each file that has samples, the user's first, and then by total time:
 *
 *   path, name, own, warnings
 *   functions  [function, first line, last line] for each that has sampled code in the file
 *   lines      [line, total, own, self, notes, number, others] for each with samples. A note is
 *              [text, weight], `number` is what stacks call the line, and `others` has
 *              [total, own, self, notes] for each view after the first
 *   excerpts   [first line, text of that and the next lines]
 */
json_t *html_sources(const HtmlViews *views, const char *const *directories);
