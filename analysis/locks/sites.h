/* Where in the user's code each stack is. O(frames + stacks). */
#pragma once

#include "store/read/profile.h"

/* Frames are indices, and 0 if there is none. */
typedef struct {
    uint32_t own;  /* the user's innermost frame, passing over the methods of their lock classes */
    uint32_t via;  /* the frame that it calls or inlines, unless that is the kernel's */
    uint32_t node; /* the stack that ends in the location of `own`, or 0 */
} Site;

/* By index of `stacks`, whose locations are looked up in `names`. */
Site *sites_find(const Profile *names, GArray *stacks);
