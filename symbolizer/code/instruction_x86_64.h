/* Decodes x86-64 code into what each instruction does to control flow and to the stack frame.
 *
 * Programs use a few thousand encodings over and over with different numbers in them. Zydis decodes
 * each encoding once, and a trie of the bytes before the numbers finds it again. All decoders share
 * that, so they are for one thread.
 */
#pragma once

#include "symbolizer/elf_file.h"
#include "symbolizer/range_map.h"

/* Longer code is not decoded. */
#define FUNCTION_MAX_BYTES (2 << 20)

/* DWARF's register numbers. */
enum {
    REGISTER_NONE = -1,
    REGISTER_RBX = 3,
    REGISTER_RBP = 6,
    REGISTER_RSP = 7,
    REGISTER_R10 = 10,
    REGISTER_R11 = 11,
    REGISTER_R12 = 12,
    REGISTER_R13 = 13,
    REGISTER_R15 = 15,
    REGISTER_RIP = 16,
};

typedef enum {
    OPERATION_OTHER,
    OPERATION_PADDING, /* nop, int3 */
    OPERATION_LANDING, /* endbr64 */
    OPERATION_CALL,
    OPERATION_JUMP,
    OPERATION_BRANCH, /* a conditional jump */
    OPERATION_RETURN,
    OPERATION_TRAP, /* ud2, hlt */
    OPERATION_PUSH,
    OPERATION_POP,
    OPERATION_LEAVE,
    OPERATION_MOVE,
    OPERATION_ADDRESS, /* lea */
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_COMPARE,
} Operation;

typedef enum {
    OPERAND_NONE,
    OPERAND_REGISTER,
    OPERAND_IMMEDIATE,
    OPERAND_MEMORY,
    OPERAND_THREAD_LOCAL, /* at a fixed place from %fs */
} OperandKind;

typedef struct {
    OperandKind kind : 8;
    int base : 8;   /* the register itself, or that of an address */
    uint8_t scale;  /* of an address's index register; 0 if it has none */
    uint8_t bytes;  /* the size of what is read or written */
    int64_t number; /* an immediate or a displacement; an address if it counts from rip */
} Operand;

/* Jumps, calls and one-operand instructions have only `target`. */
typedef struct {
    uint64_t address;
    Operation operation;
    uint8_t length;
    Operand target;
    Operand source;
} Instruction;

typedef struct Decoder Decoder;

/* `binary` must outlive the result. */
Decoder *decoder_new(const ElfFile *binary);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Of Instruction, in order. Stops early at bytes that are not in the file or not an instruction. */
GArray *decoder_read(Decoder *decoder, Range range);

static inline bool operand_is_register(Operand operand, int number)
{
    return operand.kind == OPERAND_REGISTER && operand.base == number;
}

static inline bool instruction_is_direct_jump(const Instruction *instruction)
{
    return (instruction->operation == OPERATION_JUMP ||
            instruction->operation == OPERATION_BRANCH) &&
           instruction->target.kind == OPERAND_IMMEDIATE;
}

static inline bool instruction_falls_through(const Instruction *instruction)
{
    return instruction->operation != OPERATION_JUMP && instruction->operation != OPERATION_RETURN &&
           instruction->operation != OPERATION_TRAP;
}
