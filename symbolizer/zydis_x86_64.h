/* What the symbolizer's decoder and the unwinder's both need of Zydis. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdint.h>

static inline ZydisDecoder zydis_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

/* DWARF's number for a whole general register, or -1. */
static inline int zydis_dwarf_number(ZydisRegister name)
{
    /* Zydis has the order of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 and on. */
    static const int8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
               ? numbers[name - ZYDIS_REGISTER_RAX]
               : -1;
}
