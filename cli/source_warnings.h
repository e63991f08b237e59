/* Why the source that is shown may not be the one that was compiled. */
#pragma once

#include "analysis/subject.h"
#include "cli/source.h"

/* Of sentences. `source` and `problem` are what source_find() gave for the subject's file. */
GPtrArray *source_warnings(const Subject *subject, const Source *source, const GError *problem);
