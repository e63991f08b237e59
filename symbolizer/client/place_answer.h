/* Questions about the places in one binary, and the worker's answers, to and from bytes.
 *
 * The client first lists the names that might be meant, chooses among those of all binaries, and
 * then asks for the sites of its choice. The worker stops looking once it has more than
 * MAX_PROBE_SITES. Decoding an answer trusts nothing.
 */
#pragma once

#include "common/probe_site.h"

#include <glib.h>

typedef enum {
    /* These give the names that hold `text`. */
    LIST_FUNCTIONS,
    LIST_FILES,
    LIST_USDTS, /* "provider:name" */

    /* These give sites, and a name for each thing that cannot be probed. */
    FIND_ENTRIES, /* of the functions with these `ids` */
    FIND_FRAMES,  /* their entries as PROBE_SPAN_START, and their exits as PROBE_SPAN_END */
    FIND_LINE,    /* `line` of the file `text`; without code, the nearest lines as the names' ids */
    FIND_USDT,    /* `text` */
    FIND_MARKS,   /* all probes of profd.h */
} PlaceTask;

typedef struct {
    PlaceTask task;
    ProbeRole role;
    bool exported_only; /* leaves debug information unread; ids hold only with the same value */
    const char *text;   /* NULL is sent as empty */
    uint32_t line;
    const uint32_t *ids;
    size_t id_count;
} PlaceQuestion;

/* Floating. */
GVariant *place_question_encode(const PlaceQuestion *question);
/* The result points into `encoded`, which may be NULL. */
bool place_question_decode(GVariant *encoded, PlaceQuestion *question);

/* All strings but `name` may be NULL. */
typedef struct {
    char *name;
    char *symbol;
    char *problem; /* "cause; remedy" */
    uint32_t id;
    bool own;       /* the user's code */
    bool is_caveat; /* it has its sites, and `problem` says how they may mislead */
} PlaceName;

typedef struct {
    GArray *names; /* of PlaceName */
    GArray *sites; /* of ProbeSite, of which only USDT probes have a name */
} PlaceAnswer;

PlaceAnswer *place_answer_new(void);
void place_answer_free(PlaceAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlaceAnswer, place_answer_free)

/* Copies the strings. */
void place_answer_add_name(PlaceAnswer *answer, const PlaceName *name);
void place_answer_refuse(PlaceAnswer *answer, const char *name, const GError *reason);
void place_answer_add_caveat(PlaceAnswer *answer, const char *name, const char *caveat);

GBytes *place_answer_encode(const PlaceAnswer *answer);
PlaceAnswer *place_answer_decode(GBytes *bytes, GError **error);
