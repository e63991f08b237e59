/* What is known about one address: the symbolizer's answer, and the store's input. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Why an address is on a stack, which decides the line that it stands for. Stored as numbers. */
typedef enum {
    ROLE_LEAF = 0,        /* the timer stopped here: has a part; a `return` moves to its call */
    ROLE_CALLER = 1,      /* a return address: the line is that of the byte before; no part */
    ROLE_INTERRUPTED = 2, /* a fault or a signal stopped here: its own line; no part */
    ROLE_DATA = 3,        /* on no stack: a futex, whose variable stands as its function */
} AddressRole;

typedef struct {
    uint64_t address;
    uint32_t role; /* AddressRole */
} AddressQuery;

/* Stored as numbers. */
typedef enum {
    PART_UNKNOWN = 0,
    PART_BODY = 1,
    PART_PROLOGUE = 2,
    PART_EPILOGUE = 3,
    PART_RETURN = 4,
} InstructionPart;

/* How much a binary and its debug files tell. Stored as numbers; more is better. */
typedef enum {
    SYMBOLS_NONE = 0,
    SYMBOLS_EXPORTED = 1,  /* stripped: only the dynamic symbols */
    SYMBOLS_FUNCTIONS = 2, /* a symbol table, and no lines */
    SYMBOLS_LINES = 3,
} SymbolLevel;

/* Unknown strings are NULL, and unknown lines 0. Strings are bytes, not always UTF-8. */
typedef struct {
    char *function; /* qualified, without parameters */
    char *symbol;   /* the linker's name */
    char *file;
    uint32_t line;
    uint32_t function_line; /* where the function is declared, if that is in `file` */
    bool inlined;           /* into the next frame */
    bool own;               /* the user's code */
} Frame;

typedef struct {
    InstructionPart part;
    /* A prologue or epilogue instruction right after a body instruction. A timer sample lands after
     * the slow instruction, so time here is not call overhead. */
    bool follows_body;
    bool unoptimized;        /* the function has the shape of -O0; known where the part is */
    uint64_t function_start; /* 0 if unknown; known even for most functions without a name */
    GArray *frames;          /* of Frame, innermost first; owns their strings; never empty */
} Location;

/* Without frames: the caller appends at least one. */
Location *location_new(void);
void location_free(Location *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)

/* The answer to a list of AddressQuery in one binary. */
typedef struct {
    SymbolLevel level;
    char *missing_file;
    GPtrArray *locations; /* of Location, in the order of the request */
} Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* "prologue" and so on; NULL for PART_UNKNOWN. */
const char *instruction_part_name(InstructionPart part);
