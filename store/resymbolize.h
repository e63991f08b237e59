/* Gives a recording that has ended better names and lines than it was recorded with. */
#pragma once

#include "store/recording_writer.h"

/* What the store has for one module. */
typedef struct {
    ModuleInfo info;
    SymbolLevel level;
    const char *missing_file;
    /* Of AddressQuery. None is a leaf: the stored parts stay, so a source needs no code. */
    GArray *addresses;
} StoredModule;

/* Called for each module that lacks lines or a debug file. Gives a location for each address, or
 * NULL to pass. It must check that its file is that module's build. */
typedef Symbols *(*SymbolSource)(const StoredModule *module, void *context);

typedef struct {
    char *path;
    char *build_id;   /* may be NULL */
    int64_t improved; /* the number of locations replaced */
} Improvement;

/* Replaces a location's frames only with ones that tell more: a line where there was none, or else
 * more names. All is written in one transaction, after the last callback. Gives an Improvement for
 * each module that the source was asked about. Refuses a recording that is being written. */
GArray *store_resymbolize(Store *store, int64_t recording_id, SymbolSource source, void *context,
                          GError **error);
