/* How much of a profile has names and lines, and which binaries lack them. Goes by self time,
 * or in a tree with waits, whose self time is the kernel's, by own time. */
#pragma once

#include "analysis/call_tree.h"

typedef struct {
    const ProfileModule *module;
    int64_t unnamed_ns; /* in code with no function name */
    int64_t no_line_ns; /* in code with no line, named or not */
    int64_t lacking_ns; /* that, and code that has its lines but lacks a debug file */
    bool own;           /* it holds the user's code */
} SymbolGap;

typedef struct {
    int64_t kernel_ns;
    int64_t line_ns; /* outside the kernel, on a known line */
    GArray *gaps;    /* of SymbolGap, largest first: binaries that lack debug information */
} Coverage;

Coverage coverage_measure(const CallTree *tree);
void coverage_clear(Coverage *coverage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Coverage, coverage_clear)

/* The time that the gap hides, or 0 if that is not worth a word. The user's code should have
 * lines. A library should have names, and lines too if `lines_matter`. */
int64_t symbol_gap_notable_ns(const CallTree *tree, const SymbolGap *gap, bool lines_matter);

/* Whether the binary is one that the user builds, and not a distribution's. */
bool module_is_built_here(const ProfileModule *module, bool own);

/* Whether such a binary has lines, but not the file with its inlined functions, such as a .dwo. */
bool module_lacks_split_file(const ProfileModule *module, bool own);

/* What the binary lacks and how to get it: "has no line information; rebuild it with -g". */
char *symbol_gap_describe(const ProfileModule *module, bool own);
