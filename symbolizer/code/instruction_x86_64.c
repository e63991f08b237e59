#include "symbolizer/code/instruction_x86_64.h"

#include <Zydis/Zydis.h>

#define CANARY_OFFSET 0x28

static Operation operation_of(const ZydisDecodedInstruction *decoded)
{
    static const uint8_t operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
        [ZYDIS_MNEMONIC_NOP] = OPERATION_PADDING,     [ZYDIS_MNEMONIC_INT3] = OPERATION_PADDING,
        [ZYDIS_MNEMONIC_ENDBR64] = OPERATION_LANDING, [ZYDIS_MNEMONIC_CALL] = OPERATION_CALL,
        [ZYDIS_MNEMONIC_JMP] = OPERATION_JUMP,        [ZYDIS_MNEMONIC_RET] = OPERATION_RETURN,
        [ZYDIS_MNEMONIC_UD2] = OPERATION_TRAP,        [ZYDIS_MNEMONIC_HLT] = OPERATION_TRAP,
        [ZYDIS_MNEMONIC_PUSH] = OPERATION_PUSH,       [ZYDIS_MNEMONIC_POP] = OPERATION_POP,
        [ZYDIS_MNEMONIC_LEAVE] = OPERATION_LEAVE,     [ZYDIS_MNEMONIC_MOV] = OPERATION_MOVE,
        [ZYDIS_MNEMONIC_MOVSXD] = OPERATION_MOVE,     [ZYDIS_MNEMONIC_LEA] = OPERATION_ADDRESS,
        [ZYDIS_MNEMONIC_ADD] = OPERATION_ADD,         [ZYDIS_MNEMONIC_SUB] = OPERATION_SUBTRACT,
        [ZYDIS_MNEMONIC_AND] = OPERATION_AND,         [ZYDIS_MNEMONIC_OR] = OPERATION_OR,
        [ZYDIS_MNEMONIC_XOR] = OPERATION_XOR,         [ZYDIS_MNEMONIC_CMP] = OPERATION_COMPARE,
    };
    if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
        return OPERATION_BRANCH;
    return operations[decoded->mnemonic];
}

/* A part of a register counts as the whole. */
static int register_number(ZydisRegister name)
{
    static const int8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (name == ZYDIS_REGISTER_RIP)
        return REGISTER_RIP;
    if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
        return numbers[name - ZYDIS_REGISTER_EAX];
    if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
        return numbers[name - ZYDIS_REGISTER_RAX];
    return REGISTER_NONE;
}

static Operand convert(const ZydisDecodedOperand *decoded, uint64_t next_address)
{
    Operand operand = {.base = REGISTER_NONE, .bytes = decoded->size / 8};
    if (decoded->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand.kind = OPERAND_REGISTER;
        operand.base = register_number(decoded->reg.value);
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operand.kind = OPERAND_IMMEDIATE;
        operand.number = decoded->imm.value.u + (decoded->imm.is_relative ? next_address : 0);
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        operand.base = register_number(decoded->mem.base);
        operand.scale = decoded->mem.index == ZYDIS_REGISTER_NONE ? 0 : MAX(decoded->mem.scale, 1);
        operand.number =
            decoded->mem.disp.value + (operand.base == REGISTER_RIP ? next_address : 0);
        bool is_canary = decoded->mem.segment == ZYDIS_REGISTER_FS &&
                         operand.base == REGISTER_NONE && operand.number == CANARY_OFFSET;
        operand.kind = is_canary ? OPERAND_CANARY : OPERAND_MEMORY;
    }
    return operand;
}

static bool decode(const ZydisDecoder *decoder, Cursor code, Instruction *instruction)
{
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, &context, code.at, cursor_left(&code),
                                                  &decoded)))
        return false;
    instruction->length = decoded.length;
    instruction->operation = operation_of(&decoded);
    if (instruction->operation == OPERATION_OTHER || instruction->operation == OPERATION_PADDING)
        return true;

    ZydisDecodedOperand operands[2];
    uint8_t count = MIN(decoded.operand_count_visible, G_N_ELEMENTS(operands));
    if (ZYAN_FAILED(ZydisDecoderDecodeOperands(decoder, &context, &decoded, operands, count)))
        return false;
    if (count > 0)
        instruction->target = convert(&operands[0], instruction->address + decoded.length);
    if (count > 1)
        instruction->source = convert(&operands[1], instruction->address + decoded.length);
    return true;
}

GArray *instructions_decode(const ElfFile *binary, Range range)
{
    GArray *instructions = g_array_new(false, false, sizeof(Instruction));
    GElf_Ehdr header;
    if (!gelf_getehdr(elf_file_elf(binary), &header) || header.e_machine != EM_X86_64)
        return instructions;

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Cursor code = elf_file_memory(binary, range.start);
    for (uint64_t address = range.start; address < range.end && cursor_left(&code) > 0;) {
        Instruction instruction = {.address = address};
        if (!decode(&decoder, code, &instruction))
            break;
        g_array_append_val(instructions, instruction);
        cursor_bytes(&code, instruction.length);
        address += instruction.length;
    }
    return instructions;
}
