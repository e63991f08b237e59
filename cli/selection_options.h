/* The options with which every report chooses its samples. */
#pragma once

#include "analysis/selection.h"
#include "cli/options.h"
#include "cli/store_path.h"

#define ALL_STATES_HELP "cpu, blocked, runnable or all (default)"

typedef struct {
    StoreOptions store;
    char *recording;
    char *since;
    char *until;
    GStrv pids;
    GStrv tids;
    char *comm;
    char *unit;
    char *host;
    char *state;
    char *span;
    GStrv focus;
    GStrv exclude;
    GStrv charge;
    GStrv own;
    GStrv source_directories;
    gboolean json;
    bool without_json;        /* set before parsing, by a verb that has no --json */
    const char *state_help;   /* likewise, if the default is not the CPU */
    bool names_may_be_absent; /* as in Mining */
    bool subject_may_be_library;
    unsigned states; /* the rest as in SelectionRequest */
    bool needs_waits;
    bool timed;
    bool may_be_empty;
    bool events;
    unsigned event_roles;
    const char *event_name;
} SelectionOptions;

void selection_options_clear(SelectionOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectionOptions, selection_options_clear)

/* As options_parse(), with these options after the verb's own. */
GStrv selection_options_parse(char **argv, const Usage *usage, const GOptionEntry *verb_entries,
                              SelectionOptions *options, GError **error);

/* `subject` is the file or function that the verb is after, or NULL. */
Selection *selection_options_read(const SelectionOptions *options, const char *subject,
                                  GError **error);
