#include "symbolizer/unwind/cfi_row.h"

#include <dwarf.h>

enum {
    OPERAND_MASK = 0x3f
};

void cfi_machine_start(CfiMachine *machine, const Cie *cie, Cursor code)
{
    machine->cie = cie;
    machine->code = code;
    machine->row = cie->initial;
    machine->remembered_count = 0;
}

/* -1 for the vector and other registers that no walk needs. */
static int column_target(const CfiMachine *machine, uint64_t column)
{
    if (column == machine->cie->return_column)
        return TARGET_IP;
    return column < UNWIND_REGISTERS ? (int)column : -1;
}

static void set_place(CfiMachine *machine, uint64_t column, Place place)
{
    int target = column_target(machine, column);
    if (target >= 0)
        machine->row.places[target] = place;
}

static void restore_place(CfiMachine *machine, uint64_t column)
{
    int target = column_target(machine, column);
    if (target >= 0)
        machine->row.places[target] = machine->cie->initial.places[target];
}

static int32_t read_offset(CfiMachine *machine, bool is_signed, int64_t factor)
{
    int32_t offset = 0;
    if (__builtin_mul_overflow((int64_t)cursor_leb128(&machine->code, is_signed), factor, &offset))
        cursor_fail(&machine->code);
    return offset;
}

static uint8_t read_register(CfiMachine *machine)
{
    uint64_t number = cursor_uleb128(&machine->code);
    return number < UINT8_MAX ? number : UINT8_MAX;
}

static void read_expression(CfiMachine *machine, PlaceKind kind, Place *place)
{
    uint64_t size_bytes = cursor_uleb128(&machine->code);
    place->kind = kind;
    place->expression = cursor_bytes(&machine->code, size_bytes);
    place->expression_bytes = size_bytes <= UINT8_MAX ? size_bytes : 0;
    if (size_bytes > UINT8_MAX)
        cursor_fail(&machine->code);
}

/* The instructions whose first operand is a register's column. */
static void define_register(CfiMachine *machine, uint8_t operation)
{
    uint64_t column = cursor_uleb128(&machine->code);
    int64_t factor = machine->cie->data_alignment;
    Place place = {0};
    switch (operation) {
    case DW_CFA_restore_extended:
        return restore_place(machine, column);
    case DW_CFA_undefined:
        place.kind = PLACE_UNDEFINED;
        break;
    case DW_CFA_same_value:
        place.kind = PLACE_SAME;
        break;
    case DW_CFA_register:
        place.kind = PLACE_REGISTER;
        place.number = read_register(machine);
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        place.kind = PLACE_AT_OFFSET;
        place.offset = read_offset(machine, operation == DW_CFA_offset_extended_sf, factor);
        break;
    case DW_CFA_GNU_negative_offset_extended:
        place.kind = PLACE_AT_OFFSET;
        place.offset = read_offset(machine, false, -(uint64_t)factor);
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        place.kind = PLACE_IS_OFFSET;
        place.offset = read_offset(machine, operation == DW_CFA_val_offset_sf, factor);
        break;
    case DW_CFA_expression:
        read_expression(machine, PLACE_AT_EXPRESSION, &place);
        break;
    case DW_CFA_val_expression:
        read_expression(machine, PLACE_IS_EXPRESSION, &place);
        break;
    default:
        cursor_fail(&machine->code);
    }
    set_place(machine, column, place);
}

static void execute(CfiMachine *machine, uint8_t operation)
{
    Place *cfa = &machine->row.places[TARGET_CFA];
    int64_t factor = machine->cie->data_alignment;
    switch (operation) {
    case DW_CFA_nop:
        return;
    case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
        return set_place(machine, operation & OPERAND_MASK,
                         (Place){PLACE_AT_OFFSET, .offset = read_offset(machine, false, factor)});
    case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
        return restore_place(machine, operation & OPERAND_MASK);
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        cfa->kind = PLACE_REGISTER;
        cfa->number = read_register(machine);
        if (operation == DW_CFA_def_cfa)
            cfa->offset = read_offset(machine, false, 1);
        if (operation == DW_CFA_def_cfa_sf)
            cfa->offset = read_offset(machine, true, factor);
        return;
    case DW_CFA_def_cfa_offset:
        cfa->offset = read_offset(machine, false, 1);
        return;
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = read_offset(machine, true, factor);
        return;
    case DW_CFA_def_cfa_expression:
        return read_expression(machine, PLACE_IS_EXPRESSION, cfa);
    case DW_CFA_remember_state:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS)
            return cursor_fail(&machine->code);
        machine->remembered[machine->remembered_count++] = machine->row;
        return;
    case DW_CFA_restore_state:
        if (machine->remembered_count == 0)
            return cursor_fail(&machine->code);
        machine->row = machine->remembered[--machine->remembered_count];
        return;
    case DW_CFA_GNU_args_size:
        return (void)cursor_uleb128(&machine->code);
    default:
        return define_register(machine, operation);
    }
}

uint64_t cfi_machine_next(CfiMachine *machine)
{
    while (cursor_left(&machine->code) > 0) {
        uint8_t operation = cursor_u8(&machine->code);
        uint64_t advance = 0;
        if ((operation & ~OPERAND_MASK) == DW_CFA_advance_loc)
            advance = operation & OPERAND_MASK;
        else if (operation >= DW_CFA_advance_loc1 && operation <= DW_CFA_advance_loc4)
            advance = cursor_unsigned(&machine->code, 1 << (operation - DW_CFA_advance_loc1));
        else
            execute(machine, operation);
        if (advance > 0)
            return advance * machine->cie->code_alignment;
    }
    return machine->code.failed ? 0 : UINT64_MAX;
}
