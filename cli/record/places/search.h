/* Looks for one place among a target's binaries. */
#pragma once

#include "cli/record/places/place.h"
#include "cli/record/places/scope.h"

typedef struct {
    Scope *scope;
    const Place *place;
    ProbeRole role;
    bool wants_frames; /* a function's entries and exits */
    GArray *sites;     /* of ProbeSite, whose `binary` is an index in the scope; added to */

    /* Private. */
    GPtrArray *binaries; /* those to look in */
    GHashTable *said;
    bool is_glob;
} PlaceSearch;

/* Adds at least one site, or fails with the nearest places that exist. Logs how the sites may
 * mislead, and which functions a glob must leave out. */
bool place_search_run(PlaceSearch *search, GError **error);

/* For its parts. */
bool place_search_functions(PlaceSearch *search, GError **error);
PlaceAnswer *place_search_ask(const PlaceSearch *search, ScopeBinary *binary,
                              const PlaceQuestion *question, GError **error);
bool place_search_take(PlaceSearch *search, const ScopeBinary *binary, PlaceAnswer *answer,
                       GError **error);
bool place_search_refuse(const PlaceSearch *search, const char *what, const char *nearest,
                         const char *remedy, GError **error);
/* Appends to `names` the answers of the system's binaries, or of the others. */
bool place_search_list(const PlaceSearch *search, PlaceTask task, bool is_system, GPtrArray *names,
                       GError **error);
