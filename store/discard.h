/* Deleting a recording. It vanishes at once, and its rows go in slices, so that no transaction
 * keeps other writers waiting. Whoever comes next takes up a deletion that was cut short. */
#pragma once

#include "store/session.h"

/* Hides the session's recording. False if there is none. */
bool discard_recording(Session *session);

/* Deletes some rows of a hidden recording. False if none were left. */
bool discard_slice(Session *session);

/* Cuts some free pages off the file. False if there were none. */
bool shrink_slice(Session *session);

/* Both, in transactions of its own, until nothing is left to do. */
bool reclaim_all(Store *store, GError **error);
