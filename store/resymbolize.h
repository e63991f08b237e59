/* Gives a recording that has ended better names and lines than it was recorded with. */
#pragma once

#include "store/recording_writer.h"

typedef struct {
    /* Called for each module in turn, with what the store has for it. Gives the level of the
     * symbols on offer, or SYMBOLS_NONE to pass. It must check that its file is that module's
     * build. */
    SymbolLevel (*open)(const ModuleInfo *module, SymbolLevel stored, void *context);
    /* An address of the module last opened, as symbolizer_resolve() gives it, or NULL. */
    Location *(*resolve)(uint64_t address, AddressRole role, void *context);
    void *context;
} SymbolSource;

/* Replaces a location's frames only with ones that tell more: a line where there was none, or else
 * a name where there was none. All is written in one transaction, after the last callback. Sets
 * *improved to the number of locations replaced. Refuses a recording that is being written. */
bool store_resymbolize(Store *store, int64_t recording_id, const SymbolSource *source,
                       int64_t *improved, GError **error);
