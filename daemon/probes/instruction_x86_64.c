#include "daemon/probes/instruction.h"

#include <stdbool.h>
#include <string.h>

__asm__(".pushsection .text\n"
        ".globl emulated_specimen, stepped_specimen\n"
        "emulated_specimen: nop; ret\n"
        "stepped_specimen: xor %eax, %eax; ret\n"
        ".popsection");

static bool is_among(uint8_t byte, const char *set)
{
    return byte != 0 && strchr(set, byte);
}

/* A conditional jump, a jump, a call or a nop. */
static bool is_emulated_as_branch(uint8_t opcode)
{
    return (opcode & 0xf0) == 0x70 || is_among(opcode, "\xeb\xe9\xe8\x90");
}

/* The length of a VEX or EVEX prefix that starts so, or 0. */
static size_t vector_prefix_bytes(uint8_t byte)
{
    return byte == 0xc5 ? 2 : byte == 0xc4 ? 3 : byte == 0x62 ? 4 : 0;
}

InstructionKind probed_instruction_kind(const uint8_t bytes[MAX_INSTRUCTION_BYTES])
{
    const uint8_t *last_start = bytes + MAX_INSTRUCTION_BYTES - 5;
    while (bytes < last_start && (is_among(*bytes, "\x66\x67\xf2\xf3\x64\x65") || *bytes >> 4 == 4))
        bytes++;
    /* lock, the overrides of four segments, int3, int and hlt */
    if (is_among(*bytes, "\xf0\x26\x2e\x36\x3e\xcc\xcd\xf4"))
        return INSTRUCTION_UNFIT;
    /* The kernel overlooks the prefix, and would skip vzeroupper (c5 f8 77) as if it were a ja. */
    size_t prefix_bytes = vector_prefix_bytes(*bytes);
    if (prefix_bytes > 0)
        return is_emulated_as_branch(bytes[prefix_bytes]) ? INSTRUCTION_UNFIT : INSTRUCTION_STEPPED;
    bool is_push = (*bytes & 0xf8) == 0x50;
    bool is_long_jump = *bytes == 0x0f && bytes[1] >> 4 == 8;
    return is_push || is_long_jump || is_emulated_as_branch(*bytes) ? INSTRUCTION_EMULATED
                                                                    : INSTRUCTION_STEPPED;
}
