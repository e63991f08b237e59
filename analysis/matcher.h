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

/* Whether it is all of the function's symbol, full name or short name, with no file. */
bool fit_is_whole_function(Fit fit);

/* The name, less any line number. */
const char *matcher_name(const Matcher *matcher);

/* That number, or 0. It has no part in a fit. */
uint32_t matcher_line(const Matcher *matcher);

/* name_short(), remembered. `function` is a profile's; the result is the matcher's. */
const char *matcher_short_name(const Matcher *matcher, const char *function);
