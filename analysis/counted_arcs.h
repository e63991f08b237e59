/* The calls that `record --count` counted, on the arcs of a call graph. */
#pragma once

#include "analysis/call_graph.h"

/* Sets the arcs' `calls`. Calls that no sample shows, and a function's calls to itself, get arcs
 * without time after the others; their caller may have no rank. Cycles stay as they were. */
void counted_arcs_add(CallGraph *graph, const Probes *probes);
