/* One decoded instruction of an image, and the questions that the unwinder asks of it. */
#pragma once

#include "symbolizer/image.h"
#include "symbolizer/zydis_x86_64.h"

typedef struct {
    uint64_t address;
    uint64_t next; /* the address after it */
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

bool instruction_decode(const Image *image, uint64_t address, Instruction *instruction);

/* DWARF's number for an operand that is a whole general register, or -1. */
int instruction_register(const Instruction *instruction, int operand);

/* The same for the base of an operand that is just a register plus a displacement. */
int instruction_memory_base(const Instruction *instruction, int operand);

/* A bit for each general register that it may change, in whole or in part. */
uint32_t instruction_written_registers(const Instruction *instruction);

/* Where a direct jump or call goes, or 0. */
uint64_t instruction_target(const Instruction *instruction);

/* A return, an unconditional jump or a trap. */
bool instruction_ends_flow(const Instruction *instruction);

/* What assemblers and linkers put between functions. */
bool instruction_is_padding(const Instruction *instruction);
