/* What a binary asks of the dynamic loader, to and from bytes. Decoding trusts nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Strings are NULL where the binary has none. */
typedef struct {
    bool is_system; /* a library that comes with the system */
    bool has_marks; /* probes of profd.h */
    char *interpreter;
    char *soname;
    char *rpath;
    char *runpath;
    GPtrArray *needed;
} Links;

Links *links_new(void);
void links_free(Links *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Links, links_free)

GBytes *links_encode(const Links *links);
/* NULL if the bytes are malformed. */
Links *links_decode(GBytes *bytes);
