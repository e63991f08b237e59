/* Source files by the shortest end of their path that names no other file of the profile. */
#pragma once

#include "store/read/profile.h"

/* From each frame's `file`, as a pointer, to that end, which points into it. */
GHashTable *file_names_new(const Profile *profile);
