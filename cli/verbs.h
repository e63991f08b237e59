/* profctl's verbs, one file each. */
#pragma once

#include <glib.h>

/* argv[0] is the verb's name. Gives the exit status; if it sets *error instead, main() prints the
 * message and takes the status from that. */
typedef int Verb(int argc, char **argv, GError **error);

Verb verb_annotate;
Verb verb_callers;
Verb verb_delete;
Verb verb_diff;
Verb verb_events;
Verb verb_explain;
Verb verb_export;
Verb verb_graph;
Verb verb_list;
Verb verb_locks;
Verb verb_record;
Verb verb_report;
Verb verb_spans;
Verb verb_sql;
Verb verb_status;
Verb verb_symbolize;
Verb verb_timeline;
Verb verb_top;
Verb verb_tree;
Verb verb_vacuum;
