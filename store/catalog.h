/* Gives ids to what a recording's samples refer to: processes, threads, modules, locations, and
 * their functions and files.
 *
 * An id is given at once, and its row waits in a log for catalog_write(). The catalog holds the
 * recording's claim, so nobody else gives ids. For the always-on profile, its memory is only a
 * cache: a miss is looked up in the store. A look-up that fails costs a duplicate row, no more.
 */
#pragma once

#include "store/id_set.h"
#include "store/location_cache.h"
#include "store/new_locations.h"
#include "store/recording_writer.h"

/* A table's rows refer only to those of later tables. */
typedef enum {
    TABLE_THREAD,
    TABLE_PROCESS,
    TABLE_LOCATION,
    TABLE_FUNCTION,
    TABLE_FILE,
    TABLE_MODULE,
    TABLE_COUNT,
} Table;

/* Frames that stand for frames that are not there. */
typedef enum {
    MARKER_TRUNCATED = 1,
    MARKER_OTHER,
} Marker;

#define RECENT_THREADS 1024

typedef struct {
    uint64_t process_key; /* 0 in a free slot */
    uint32_t tid;
    char *comm;
    int64_t id;
} RecentThread;

typedef struct Catalog {
    Store *store;
    int64_t recording_id;
    bool continuous;
    uint32_t run; /* of the processes that are added now */
    int claim;
    RowLog *log;
    NewLocations *new_locations;
    int64_t last_id[TABLE_COUNT];
    int64_t last_forgotten_id[TABLE_COUNT];      /* all higher ones are in `ids` */
    uint64_t last_forgotten_process_key;         /* likewise */
    GHashTable *ids;                             /* by table and content */
    GHashTable *module_ids;                      /* by the caller's key */
    LocationCache *locations;                    /* quicker than `ids`, and outlasts it */
    RecentThread recent_threads[RECENT_THREADS]; /* by tid */
    GString *scratch;
    unsigned commits; /* since it last forgot */
    /* While garbage is collected, each row that is found in the store is added to these. */
    IdSet **in_use;
} Catalog;

/* For the session's recording. A store's always-on profile has one catalog, which is shared.
 * NULL if the session has an error, or now gets one. */
Catalog *catalog_open(Session *session, bool continuous);
void catalog_unref(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_unref)

/* Writes the waiting rows. Call catalog_committed() if the session then ends well. */
void catalog_write(const Catalog *catalog, Session *session);
void catalog_committed(Catalog *catalog);

/* Of the rows that wait, in memory. 0 if there are none. */
size_t catalog_waiting_bytes(const Catalog *catalog);

/* Empties the always-on profile's cache. No row may be waiting. */
void catalog_forget(Catalog *catalog);

/* Learns the functions and files that a `record` already has. */
void catalog_load_names(Catalog *catalog, Session *session);

int64_t catalog_sample_thread(Catalog *catalog, const Sample *sample);
void catalog_update_process(Catalog *catalog, const ProcessInfo *process);

/* The one process that stands for all that match. Unknown parts are NULL. */
int64_t catalog_process_group(Catalog *catalog, const char *unit, const char *comm, Value uid);

/* A `tid` of 0 stands for all threads. */
int64_t catalog_thread(Catalog *catalog, int64_t process_id, uint32_t tid, const char *comm);

/* 0 if the recording does not have it. */
int64_t catalog_known_module(Catalog *catalog, const ModuleInfo *module);
void catalog_set_symbols(Catalog *catalog, int64_t module_id, SymbolLevel level,
                         const char *problem, const char *missing_file);

/* Fills `ids`, of int64_t, with the sample's stack, innermost first. `handler` hears of each entry
 * the first time that it is met, unless the store knows something about it. It may be NULL. */
void catalog_sample_locations(Catalog *catalog, const Sample *sample, NewLocationHandler handler,
                              void *context, GArray *ids);
int64_t catalog_marker(Catalog *catalog, Marker marker);
void catalog_set_location(Catalog *catalog, int64_t location_id, const Location *location);
