/* A selection's findings, for every view that shows them. */
#pragma once

#include "analysis/findings.h"
#include "analysis/selection.h"
#include "cli/table.h"

/* As findings_new(), with the text of lines from the sources. `source_directories` may be NULL. */
GPtrArray *explanation_find(const Selection *selection, const char *const *source_directories);

/* The member `findings` of `explain --json`. */
json_t *explanation_json(const Profile *profile, GPtrArray *findings);

/* One sentence that names the largest costs, if there are any. */
void explanation_print_brief(const Screen *screen, const Selection *selection);
