/* The frames that a name stands for: a function, a library, a source file or one of its lines.
 *
 * A function goes by what subject.h describes, but needs no source, and all that have the very name
 * given are one. A library goes by an end of its path, with or without its ".so" and version; the
 * kernel is "kernel". "[libfoo.so.1]" is that binary's code without a name.
 */
#pragma once

#include "store/read/profile.h"

/* By frame: whether it is named. `where` names the profile in messages, which list the nearest
 * matches of a name that is unknown or ambiguous. */
bool *named_code_find(const Profile *profile, const char *name, const char *where, GError **error);

bool named_code_is_in(const Profile *profile, const char *name);
