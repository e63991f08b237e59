/* Runs DWARF's call frame instructions (DWARF 5, section 6.4.2), which describe a function row by
 * row: how to find the CFA, and where each of the caller's registers is.
 */
#pragma once

#include "common/cursor.h"
#include "symbolizer/client/unwind_format.h"

typedef enum {
    PLACE_UNSPECIFIED,
    PLACE_UNDEFINED,
    PLACE_SAME,          /* this and those before it need no reading */
    PLACE_AT_OFFSET,     /* stored at CFA + offset */
    PLACE_IS_OFFSET,     /* equal to CFA + offset */
    PLACE_REGISTER,      /* equal to register `number` + offset */
    PLACE_AT_EXPRESSION, /* stored where the expression says */
    PLACE_IS_EXPRESSION,
} PlaceKind;

typedef struct {
    uint8_t kind;
    uint8_t number;
    uint8_t expression_bytes;
    int32_t offset;
    const uint8_t *expression;
} Place;

typedef struct {
    Place places[TARGET_CFA + 1]; /* the registers, TARGET_IP and TARGET_CFA */
} CfiRow;

/* What a CIE says of all its functions. */
typedef struct {
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    CfiRow initial;
} Cie;

enum {
    MAX_REMEMBERED_ROWS = 16
};

typedef struct {
    const Cie *cie;
    Cursor code;
    CfiRow row;
    size_t remembered_count;
    CfiRow remembered[MAX_REMEMBERED_ROWS];
} CfiMachine;

void cfi_machine_start(CfiMachine *machine, const Cie *cie, Cursor code);

/* Brings `row` to the next row, and gives the bytes of code that it describes: UINT64_MAX for the
 * last row, and 0 if the instructions are malformed or not understood. */
uint64_t cfi_machine_next(CfiMachine *machine);

static inline Cursor place_expression(const Place *place)
{
    return cursor_over(place->expression, place->expression_bytes);
}
