#include "symbolizer/code/disassembly_x86_64.h"

#include "symbolizer/zydis_x86_64.h"

#include <glib.h>

InstructionExtent disassembly_measure(Cursor code, uint64_t address)
{
    ZydisDecoder decoder = zydis_decoder();
    ZydisDecodedInstruction instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.at, cursor_left(&code),
                                                  &instruction)))
        return (InstructionExtent){.size_bytes = 1};
    uint64_t target = address + instruction.length + instruction.raw.imm[0].value.u;
    return (InstructionExtent){instruction.length, instruction.raw.imm[0].is_relative ? target : 0};
}

static ZydisFormatter plain_formatter(void)
{
    static const ZydisFormatterProperty unwanted[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING,
    };
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        ZydisFormatterSetProperty(&formatter, unwanted[i], 0);
    return formatter;
}

char *disassembly_text(Cursor code, uint64_t address)
{
    ZydisDecoder decoder = zydis_decoder();
    ZydisFormatter formatter = plain_formatter();
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.at, cursor_left(&code), &instruction,
                                           operands)) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                                    instruction.operand_count_visible, text,
                                                    sizeof text, address, NULL)))
        return g_strdup("(bad)");
    return g_strdup(text);
}
