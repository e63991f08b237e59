/* Keeps, drops and rewrites stacks by the code that they hold. O(frames + stacks + totals). */
#pragma once

#include "store/read/profile.h"

/* Each list is of names as in named_code.h, and ends in NULL, or is NULL. */
typedef struct {
    const char *const *focus;   /* keeps the stacks that hold any of these */
    const char *const *exclude; /* then drops those that hold any of these */
    const char *const *charge;  /* then takes these frames out, but for a stack's outermost */
    bool names_may_be_absent;   /* and no sample need be left */
} Mining;

/* Whether the profile's names hold something to focus on, if that is asked for. */
bool mining_may_match(const Mining *mining, const Profile *profile);

/* If no sample is left, names the option that took the last; `where` is for messages. */
bool mining_apply(const Mining *mining, Profile *profile, const char *where, GError **error);
