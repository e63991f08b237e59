/* Has a sandboxed worker read binaries, and waits for it. Files that come as paths are opened
 * with the caller's rights. None is parsed in this process.
 */
#pragma once

#include "symbolizer/client/function_code.h"
#include "symbolizer/client/links.h"
#include "symbolizer/client/place_answer.h"
#include "symbolizer/client/results.h"

typedef struct Reader Reader;

Reader *reader_new(GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* NULL unless it is a readable ELF file. */
Description *reader_describe(Reader *reader, const char *path);

typedef struct {
    const char *path;   /* of the binary, or of its debug file */
    const char *ran_as; /* the binary's path in the recording */
    /* Where the debug file is that the worker asks for by this name, or NULL. May be NULL. */
    char *(*locate)(const char *name, void *context);
    void *context;
} ReaderFile;

/* `addresses` is of AddressQuery, in any number. */
Symbols *reader_symbolize(Reader *reader, const ReaderFile *file, const GArray *addresses,
                          GError **error);

/* The packed code of the function that holds the address. `is_again` says that the file is that of
 * the call before, which the worker has indexed. */
GBytes *reader_read_code(Reader *reader, const ReaderFile *file, bool is_again, uint64_t address,
                         GError **error);

/* A binary that is open already, and that may be asked about many times. */
typedef struct {
    int fd;
    ReaderFile names; /* its `path` is not used */
    uint64_t key;     /* 0 at first */
} HeldFile;

/* NULL unless it is an x86-64 program or library. */
Links *reader_read_links(Reader *reader, HeldFile *file);

PlaceAnswer *reader_find_places(Reader *reader, HeldFile *file, const PlaceQuestion *question,
                                GError **error);
