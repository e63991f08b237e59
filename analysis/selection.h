/* Which samples a verb reads: a recording or a stretch of the always-on profile, filtered. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/mining.h"
#include "store/read/probes.h"

/* What is NULL lets every thread pass. */
typedef struct {
    GArray *pids; /* of uint32_t */
    GArray *tids;
    const char *comm; /* the thread's name, or its process's */
    const char *unit; /* ".service" may be left out */
    const char *host;
    const char *state; /* "cpu", "blocked", "runnable" or "all"; NULL is "cpu" */
    const char *span;  /* the name of a span or a phase: see span_filter.h */
} Filters;

typedef struct {
    const char *recording; /* an id or a name */
    bool has_range;
    TimeRange range;
    Filters filters;
    Mining mining;
    const char *const *own_directories; /* absolute; if given, only code under them is the user's */
    bool may_be_empty;
    /* For a verb that tells states apart: read these unless the filters name one. May be 0. */
    unsigned states;
    bool needs_waits; /* it has no answer without --off-cpu */
    bool timed;       /* see ProfileQuery */
    bool events;      /* read the probes' events, spans and phases too; those alone are enough */
    /* A set of ProbeRole. A recording is preferred that has such events, of `event_name` if that
     * is not NULL. */
    unsigned event_roles;
    const char *event_name;
    uint32_t caller_uid;
    int64_t now_ns;
    /* Whether a profile's names hold what the verb is after. May be NULL. */
    bool (*has_subject)(const Profile *profile, const char *subject);
    const char *subject;
} SelectionRequest;

#define NOTABLE_FOLDED_SHARE 0.01

/* A filter or a step of mining, as it was asked for. */
typedef struct {
    const char *option; /* without its dashes */
    char *value;
} AppliedFilter;

typedef struct {
    char *store_path;
    Store *store; /* closed once all is read */
    GPtrArray *all_recordings;
    GPtrArray *recordings; /* of Recording: one, or several always-on profiles */
    TimeRange range;       /* as asked for, or ALL_TIME */
    unsigned states;       /* the set that was read */
    Profile *profile;      /* with only the totals that passed the filters */
    double folded_share;   /* of the time before the filters, in stacks that end in "[other]" */
    CallTree *tree;
    Probes *probes; /* never NULL; events only on request, and those that passed the filters */
    /* Calls are summed for the whole recording. This is the option, without its dashes, that keeps
     * them from going with these samples, or NULL if they do. */
    const char *calls_voided_by;
    GArray *applied; /* of AppliedFilter, in the order in which they act */
} Selection;

/* With neither recording nor range, picks the first of these that has the threads and the subject
 * that were asked for: the caller's recordings from the newest, the last 15 minutes of the
 * always-on profile, and other people's recordings. Fails if the selection has no samples, unless
 * it may be empty. */
Selection *selection_new(const char *store_path, const SelectionRequest *request, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

static inline const Recording *selection_recording(const Selection *selection)
{
    return selection->recordings->pdata[selection->recordings->len - 1];
}

/* NOT_COUNTED also where the filters leave only a part of the recording. */
static inline int64_t selection_calls(const Selection *selection, const char *module,
                                      const char *function)
{
    return selection->calls_voided_by ? NOT_COUNTED
                                      : probes_calls(selection->probes, module, function);
}

/* Fails, with what there is instead, unless the recording has probes in that set of roles, and of
 * that name if it is not NULL. */
bool selection_require_events(const Selection *selection, const char *name, unsigned roles,
                              GError **error);

/* "recording 7" or "that stretch of the always-on profile", for messages. */
char *selection_name(const Selection *selection);

/* "--comm nginx --focus parse", or "" if nothing was applied. */
char *selection_applied_words(const Selection *selection);

/* By id, or else the newest of that name. `recordings` is of Recording, oldest first. */
const Recording *recording_find(GPtrArray *recordings, const char *id_or_name, GError **error);
