/* What each line spends its time in.
 *
 * Time that goes on into more of the user's code is put down to the next function of theirs. Time
 * that ends in libraries is put down to the call that entered the last library: `malloc`, and
 * neither the `operator new` around it nor the `_int_malloc` within. A system call counts as the
 * function that made it.
 */
#pragma once

#include "analysis/breakdown.h"

typedef struct {
    char *name; /* short */
    int64_t weight_ns;
    bool own;    /* a function of the user's */
    bool direct; /* the line itself calls it, every time */
} Callee;

typedef struct Callees Callees;

/* For the rows of `lines` in `file`. With no file: for all the user's lines, and only their library
 * callees. If `adopt`, all the file's code counts as the user's. */
Callees *callees_new(const Breakdown *lines, const char *file, bool adopt);
void callees_free(Callees *callees);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Callees, callees_free)

/* Of Callee, largest first, one for each short name. */
GArray *callees_of(const Callees *callees, const BreakdownRow *line);

/* The same for only its waits: those of the tree's `waits`, or of a tree that has nothing else. */
GArray *callees_waited_in(const Callees *callees, const BreakdownRow *line);

/* Whether this is a copy or a fill that the source does not ask for by any call, so that the
 * compiler must have inserted it. `source_text` may be NULL. */
bool callee_is_inserted(const Callee *callee, const char *source_text);
