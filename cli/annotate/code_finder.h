/* Finds a sampled function's machine code: in the store, or else in its binary if that is still the
 * same build. */
#pragma once

#include "analysis/selection.h"
#include "cli/symbolize/reader.h"

typedef struct {
    const Selection *selection;
    Store *store; /* this and the reader are opened when they are first needed */
    Reader *reader;
    const ProfileModule *checked; /* the last whose binary was found to be the same */
} CodeFinder;

void code_finder_clear(CodeFinder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeFinder, code_finder_clear)

/* A CodeLoader, with the finder as its context. */
FunctionCode *code_finder_load(const ProfileModule *module, uint64_t address, void *context,
                               GError **error);
