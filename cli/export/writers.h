/* The formats of `profctl export`, one file each. */
#pragma once

#include "cli/selection_options.h"

#include <stdio.h>

/* Need not check its writes: the stream's owner does. */
typedef void ExportWriter(const Selection *selection, const SelectionOptions *options,
                          FILE *stream);

ExportWriter export_callgrind;
ExportWriter export_folded;
ExportWriter export_gprof;
ExportWriter export_html;
ExportWriter export_perfetto;
ExportWriter export_pprof;
ExportWriter export_svg;
