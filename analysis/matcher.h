/* How well a name that a user typed fits a frame: FILE, FILE:LINE, FUNCTION or FILE:FUNCTION. */
#pragma once

#include "store/read/profile.h"

/* A better fit is a larger number, and 0 is none. */
typedef unsigned Fit;

typedef struct Matcher Matcher;

Matcher *matcher_new(const char *name);
void matcher_free(Matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

Fit matcher_fit(const Matcher *matcher, const ProfileFrame *frame);

/* Whether the name stands for the frame's whole file. */
bool fit_is_file(Fit fit);

/* The name, less any line number. */
const char *matcher_name(const Matcher *matcher);

/* name_short(), remembered. `function` is a profile's; the result is the matcher's. */
const char *matcher_short_name(const Matcher *matcher, const char *function);
