/* The debug files within reach: all ELF files below some folders, whatever their names, and then
 * the system's debug folder and debuginfod.
 */
#pragma once

#include "cli/symbolize/download.h"
#include "cli/symbolize/reader.h"

typedef struct Shelf Shelf;

/* Reads the build id of every file below `directories`, which may be NULL. `reader` and `downloads`
 * must outlive the shelf. */
Shelf *shelf_new(Reader *reader, char **directories, Downloads *downloads);
void shelf_free(Shelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_free)

/* The most telling file with this build id, or NULL. May download it. */
const char *shelf_find(Shelf *shelf, const char *build_id);

/* For ReaderFile.locate, with the shelf as its context. It cannot wait for a download, so it notes
 * the builds that are wanted. */
char *shelf_locate(const char *name, void *context);

/* Looks for those. True if any was found, so that asking the worker again can tell more. */
bool shelf_find_wanted(Shelf *shelf);
