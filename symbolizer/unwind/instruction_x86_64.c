#include "symbolizer/unwind/instruction_x86_64.h"

bool instruction_decode(const Image *image, uint64_t address, Instruction *instruction)
{
    ZydisDecoder decoder = zydis_decoder();
    Cursor code = image_at(image, address);
    if (code.failed ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.at, cursor_left(&code),
                                           &instruction->decoded, instruction->operands)))
        return false;
    instruction->address = address;
    instruction->next = address + instruction->decoded.length;
    return true;
}

static const ZydisDecodedOperand *operand_of_type(const Instruction *instruction, int index,
                                                  ZydisOperandType type)
{
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    return index < instruction->decoded.operand_count && operand->type == type ? operand : NULL;
}

int instruction_register(const Instruction *instruction, int operand)
{
    const ZydisDecodedOperand *found =
        operand_of_type(instruction, operand, ZYDIS_OPERAND_TYPE_REGISTER);
    return found ? zydis_dwarf_number(found->reg.value) : -1;
}

int instruction_memory_base(const Instruction *instruction, int operand)
{
    const ZydisDecodedOperand *found =
        operand_of_type(instruction, operand, ZYDIS_OPERAND_TYPE_MEMORY);
    return found && found->mem.index == ZYDIS_REGISTER_NONE ? zydis_dwarf_number(found->mem.base)
                                                            : -1;
}

uint32_t instruction_written_registers(const Instruction *instruction)
{
    uint32_t written = 0;
    for (int i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        int number = zydis_dwarf_number(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
        written |= number >= 0 ? 1U << number : 0;
    }
    return written;
}

uint64_t instruction_target(const Instruction *instruction)
{
    const ZydisDecodedOperand *found =
        operand_of_type(instruction, 0, ZYDIS_OPERAND_TYPE_IMMEDIATE);
    return found && found->imm.is_relative ? instruction->next + found->imm.value.u : 0;
}

bool instruction_ends_flow(const Instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP ||
           mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 ||
           mnemonic == ZYDIS_MNEMONIC_INT3;
}

bool instruction_is_padding(const Instruction *instruction)
{
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
}
