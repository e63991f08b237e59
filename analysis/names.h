/* Names as people say them. Each function gives a new string. */
#pragma once

#include "store/read/profile.h"

/* Without template arguments, ABI tags and inline or anonymous namespaces, and libc's variants
 * under the name that a program calls: "std::vector::push_back", "memcpy/memmove". */
char *name_short(const char *function);

/* "[libfoo.so.1]" for code without a name in that module, which may be NULL. */
char *name_of_unnamed(const char *module);

/* The frame's short name, or its binary's in brackets. */
char *name_of_frame(const Profile *profile, const ProfileFrame *frame);

/* What follows the last slash. Not a new string. */
const char *name_base(const char *path);

/* Whether `end` is all of `whole`, or follows `separator` in it. */
bool name_ends_in(const char *whole, const char *separator, const char *end);

/* Up to three of `names` that are spelled much like `wanted`, joined by commas; NULL if none is. */
char *name_nearest(const char *wanted, GPtrArray *names);
