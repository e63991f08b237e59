/* What the kernel does with a probed instruction, as far as its first bytes tell. */
#pragma once

#include <stdint.h>

enum {
    MAX_INSTRUCTION_BYTES = 15,
};

typedef enum {
    INSTRUCTION_EMULATED, /* a hit costs one trap */
    INSTRUCTION_STEPPED,  /* a copy of it runs, and ends in a second trap */
    INSTRUCTION_UNFIT,    /* the kernel refuses it, or takes it for another */
} InstructionKind;

InstructionKind probed_instruction_kind(const uint8_t bytes[MAX_INSTRUCTION_BYTES]);

/* Functions that do nothing, and begin with an instruction of that kind. */
void emulated_specimen(void);
void stepped_specimen(void);
