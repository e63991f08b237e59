/* Rows of the table `location` that wait for a transaction. An answer that comes before they are
 * committed goes into them, so most are written once, whole and in the order of their ids. */
#pragma once

#include "store/row_log.h"

/* What is known about an address. 0 is unknown. */
typedef struct {
    int64_t function; /* these four are of the outermost frame */
    int64_t file;
    uint32_t line;
    bool own;
    bool follows_body;
    bool unoptimized;
    uint8_t part;
    uint64_t function_start;
    const char *inlined; /* as the column holds it */
} LocationFacts;

typedef struct NewLocations NewLocations;

NewLocations *new_locations_new(void);
void new_locations_free(NewLocations *locations);

/* Ids come one after the other. `key` is the four values that the statement find_location takes. */
void new_locations_add(NewLocations *locations, int64_t id, Values key);

/* For a location that no longer waits, it adds a statement to `log`. */
void new_locations_describe(NewLocations *locations, int64_t id, const LocationFacts *facts,
                            RowLog *log);

void new_locations_write(const NewLocations *locations, Session *session);
void new_locations_clear(NewLocations *locations);
size_t new_locations_size_bytes(const NewLocations *locations);
