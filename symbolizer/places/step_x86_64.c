#include "symbolizer/places/step_x86_64.h"

#include "symbolizer/zydis_x86_64.h"

/* The kernel refuses these prefixes and the privileged instructions. It takes a VEX or EVEX
 * instruction for the plain one with that opcode, which may be a jump that it then emulates. And
 * it blocks signals while it steps over a system call or a repeated instruction. */
static bool takes_uprobe(const ZydisDecodedInstruction *instruction)
{
    static const uint8_t refused_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0};
    for (size_t i = 0; i < instruction->raw.prefix_count; i++)
        if (memchr(refused_prefixes, instruction->raw.prefixes[i].value, sizeof refused_prefixes))
            return false;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM:
        return false;
    default:
        break;
    }
    bool is_short_branch = instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
                           instruction->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE;
    return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && !is_short_branch &&
           !(instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
           instruction->mnemonic != ZYDIS_MNEMONIC_UD2 &&
           instruction->mnemonic != ZYDIS_MNEMONIC_PUSHFQ &&
           instruction->mnemonic != ZYDIS_MNEMONIC_XBEGIN;
}

/* Moves, logic and conversions also serve code that handles one number at a time. */
static bool is_vector_arithmetic(const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *result)
{
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    name += *name == 'v';
    static const char *const integer[] = {"padd", "psub", "pmul", "pmadd", "pmin", "pmax", "psad"};
    static const char *const real[] = {"add", "sub", "mul", "div", "fmadd", "fmsub", "fnmadd"};
    if (result->element_count < 2)
        return false;
    bool is_packed_real = g_str_has_suffix(name, "ps") || g_str_has_suffix(name, "pd");
    for (size_t i = 0; i < G_N_ELEMENTS(integer); i++)
        if (g_str_has_prefix(name, is_packed_real ? real[i] : integer[i]))
            return true;
    return false;
}

static uint64_t place_in_memory(const ZydisDecodedOperand *operand, uint64_t next_address)
{
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return next_address + operand->mem.disp.value;
    return ((uint64_t)operand->mem.base << 52 | (uint64_t)operand->mem.index << 40) +
           operand->mem.disp.value;
}

void step_describe(Step *step, Cursor code)
{
    ZydisDecoder decoder = zydis_decoder();
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.at, cursor_left(&code), &instruction, operands)))
        return;
    step->takes_probe = takes_uprobe(&instruction);
    step->is_vector_arithmetic = is_vector_arithmetic(&instruction, &operands[0]);
    step->signature = instruction.mnemonic;
    for (size_t i = 0; i < instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            step->moves_stack |= is_written && operand->reg.value == ZYDIS_REGISTER_RSP;
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || i >= instruction.operand_count_visible)
            continue;
        if (is_written || instruction.meta.category == ZYDIS_CATEGORY_CALL)
            step->signature = place_in_memory(operand, step->address + instruction.length);
        if (is_written) {
            step->effect = EFFECT_STORE;
            step->stores_in_frame = operand->mem.base == ZYDIS_REGISTER_RSP;
        }
    }
}
