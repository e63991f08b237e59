/* Gives ids to what a recording's samples refer to: processes, threads, modules, locations, their
 * functions and files, and stacks.
 *
 * An id is given at once, and its row waits in a log for catalog_write(). The catalog holds the
 * recording's claim, so nobody else gives ids. For the always-on profile, its memory is only a
 * cache: a miss is looked up in the store. A look-up that fails costs a duplicate row, no more.
 */
#pragma once

#include "store/id_set.h"
#include "store/location_cache.h"
#include "store/recording_writer.h"
#include "store/row_log.h"

/* A table's rows refer only to those of later tables, and a stack also to stacks of lower id. */
typedef enum {
    TABLE_STACK,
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

typedef struct Catalog {
    Store *store;
    int64_t recording_id;
    bool continuous;
    uint32_t run; /* of the processes that are added now */
    int claim;
    RowLog *log;
    int64_t last_id[TABLE_COUNT];
    GHashTable *ids;          /* by table and content */
    GHashTable *module_ids;   /* by the caller's key */
    LocationCache *locations; /* outlasts `ids`; NULL until that first overflows */
    GString *scratch;
    struct StackTree *stacks;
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

/* Empties the always-on profile's cache. No row may be waiting. */
void catalog_forget(Catalog *catalog);

/* Learns the functions and files that a `record` already has. */
void catalog_load_names(Catalog *catalog, Session *session);

/* The id that the statement `name` finds in the store, or 0. `second` gets its second column. */
int64_t catalog_find(Catalog *catalog, Table table, const char *name, Values values,
                     int64_t *second);

int64_t catalog_process(Catalog *catalog, const ProcessInfo *process);
void catalog_update_process(Catalog *catalog, const ProcessInfo *process);

/* The one process that stands for all that match. Unknown parts are NULL. */
int64_t catalog_process_group(Catalog *catalog, const char *unit, const char *comm, Value uid);

/* A `tid` of 0 stands for all threads. */
int64_t catalog_thread(Catalog *catalog, int64_t process_id, uint32_t tid, const char *comm);

int64_t catalog_module(Catalog *catalog, const ModuleInfo *module);

/* 0 if the recording does not have it. */
int64_t catalog_known_module(Catalog *catalog, const ModuleInfo *module);
void catalog_set_symbols(Catalog *catalog, int64_t module_id, SymbolLevel level,
                         const char *problem, const char *missing_file);

/* Sets *unknown the first time that it meets a location of which the store knows nothing. */
int64_t catalog_location(Catalog *catalog, int64_t module_id, uint64_t address, AddressRole role,
                         bool *unknown);
int64_t catalog_marker(Catalog *catalog, Marker marker);
void catalog_set_location(Catalog *catalog, int64_t location_id, const Location *location);
