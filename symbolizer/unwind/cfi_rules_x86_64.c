#include "symbolizer/unwind/cfi_rules.h"

#include "symbolizer/unwind/instruction_x86_64.h"
#include "symbolizer/unwind/program.h"

#include <dwarf.h>

enum {
    PLT_ENTRY_BYTES = 16,
    UCONTEXT_RSP_OFFSET = 160,
    MAX_EPILOGUE_BYTES = 256,
    MAX_THROWER_BYTES = 2048,
    DWARF_RAX = 0,
    DWARF_RDX = 1,
};

/* Reads a DW_OP_breg of a general register. */
static bool read_register_sum(Cursor *code, uint8_t *base, int32_t *offset)
{
    *base = cursor_u8(code) - DW_OP_breg0;
    int64_t wide = cursor_sleb128(code);
    *offset = (int32_t)wide;
    return !code->failed && *base < UNWIND_REGISTERS && wide == *offset;
}

static bool accept_operation(Cursor *code, uint8_t operation)
{
    return cursor_accept(code, &operation, 1);
}

static bool express_cfa(const Place *cfa, UnwindRule *rule)
{
    *rule = (UnwindRule){.kind = RULE_REGISTER, .base = cfa->number, .offset = cfa->offset};
    if (cfa->kind == PLACE_REGISTER)
        return cfa->number < UNWIND_REGISTERS;
    Cursor code = place_expression(cfa);

    if (!read_register_sum(&code, &rule->base, &rule->offset))
        return false;
    if (accept_operation(&code, DW_OP_deref)) {
        uint64_t addend = accept_operation(&code, DW_OP_plus_uconst) ? cursor_uleb128(&code) : 0;
        if (addend > INT32_MAX)
            return false;
        rule->kind = RULE_INDIRECT;
        rule->addend = addend;
    }
    return !code.failed && cursor_left(&code) == 0;
}

static bool express_words(int32_t offset, __s8 *words)
{
    *words = (__s8)(offset / 8);
    return offset % 8 == 0 && offset / 8 > UNWIND_LOST && offset / 8 < UNWIND_UNCHANGED;
}

/* Whether a register is stored at an offset from `base`. */
static bool is_stored_from(const Place *place, uint8_t base, int32_t *offset)
{
    if (place->kind != PLACE_AT_EXPRESSION)
        return false;
    Cursor code = place_expression(place);
    uint8_t found = 0;
    return read_register_sum(&code, &found, offset) && found == base && cursor_left(&code) == 0;
}

static bool express_saved(const CfiRow *row, UnwindRule *rule)
{
    bool from_cfa = false, from_base = false;
#pragma GCC unroll UNWIND_SAVED_REGISTERS
    for (unsigned i = 0; i < UNWIND_SAVED_REGISTERS; i++) {
        const Place *place = &row->places[saved_register(i)];
        int32_t offset = place->offset;
        if (place->kind <= PLACE_SAME) {
            rule->saved[i] = place->kind == PLACE_UNDEFINED ? UNWIND_LOST : UNWIND_UNCHANGED;
            continue;
        }
        if (place->kind == PLACE_AT_OFFSET)
            from_cfa = true;
        else if (rule->kind == RULE_INDIRECT && is_stored_from(place, rule->base, &offset))
            from_base = true;
        else
            return false;
        if (!express_words(offset, &rule->saved[i]))
            return false;
    }
    if (from_base)
        rule->kind = RULE_REALIGNED;
    return !(from_base && from_cfa);
}

static bool returns_as_usual(const CfiRow *row)
{
    const Place *ip = &row->places[TARGET_IP], *rsp = &row->places[UNWIND_RSP];
    return ip->kind == PLACE_AT_OFFSET && ip->offset == -8 &&
           (rsp->kind == PLACE_UNSPECIFIED || rsp->kind == PLACE_SAME ||
            (rsp->kind == PLACE_IS_OFFSET && rsp->offset == 0));
}

static bool is_kernel_signal_frame(const CfiRow *row)
{
    UnwindRule rule;
    int32_t ip_offset = 0;
    return express_cfa(&row->places[TARGET_CFA], &rule) && rule.kind == RULE_INDIRECT &&
           rule.base == UNWIND_RSP && rule.offset == UCONTEXT_RSP_OFFSET &&
           is_stored_from(&row->places[TARGET_IP], UNWIND_RSP, &ip_offset) &&
           ip_offset == UCONTEXT_RSP_OFFSET + 8;
}

static uint32_t rule_for(RuleSet *rules, const CfiRow *row, bool is_signal_frame)
{
    UnwindRule rule;
    if (row->places[TARGET_IP].kind == PLACE_UNDEFINED)
        return rule_set_add_kind(rules, RULE_OUTERMOST);
    if (row->places[TARGET_CFA].kind == PLACE_UNSPECIFIED)
        return UNCOVERED;
    if (is_signal_frame && is_kernel_signal_frame(row))
        return rule_set_add_kind(rules, RULE_SIGNAL);
    if (!is_signal_frame && returns_as_usual(row) && express_cfa(&row->places[TARGET_CFA], &rule) &&
        express_saved(row, &rule))
        return rule_set_add(rules, &rule);
    return program_add(rules, row, is_signal_frame);
}

/* The linker describes a whole PLT as CFA = rsp + 8 + ((rip & 15) >= N) * 8. Gives N, or 0. */
static unsigned plt_push_end(const Place *cfa)
{
    static const uint8_t head[] = {DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and};
    static const uint8_t tail[] = {DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus};
    if (cfa->kind != PLACE_IS_EXPRESSION)
        return 0;
    Cursor code = place_expression(cfa);
    if (!cursor_accept(&code, head, sizeof head))
        return 0;
    unsigned push_end = cursor_u8(&code) - DW_OP_lit0;
    bool matches = cursor_accept(&code, tail, sizeof tail) && cursor_left(&code) == 0;
    return matches && push_end < PLT_ENTRY_BYTES ? push_end : 0;
}

static void add_plt(CfiOutput *output, CfiRow row, CodeRange range, unsigned push_end)
{
    uint32_t rules[2];
    for (int pushed = 0; pushed < 2; pushed++) {
        row.places[TARGET_CFA] = (Place){PLACE_REGISTER, UNWIND_RSP, .offset = 8 + 8 * pushed};
        rules[pushed] = rule_for(output->rules, &row, false);
    }
    while (range.size_bytes > 0 && output->layer->len <= UNWIND_MAX_ROWS) {
        unsigned position = range.address % PLT_ENTRY_BYTES;
        bool pushed = position >= push_end;
        layer_add(output->layer,
                  code_range_take(&range, (pushed ? PLT_ENTRY_BYTES : push_end) - position),
                  rules[pushed]);
    }
}

/* The bytes of an epilogue that run before rbp is the caller's again. */
static uint32_t bytes_until_rbp_returns(const Image *image, CodeRange range)
{
    Instruction instruction = {.next = range.address};
    while (instruction.next - range.address < MIN(range.size_bytes, MAX_EPILOGUE_BYTES) &&
           instruction_decode(image, instruction.next, &instruction))
        if (instruction_written_registers(&instruction) >> UNWIND_RBP & 1)
            return instruction.next - range.address;
    return range.size_bytes;
}

/* In a function that realigns its stack, gcc places the saved registers from rbp, and goes on
 * saying so after the epilogue has popped rbp. By then all of them are restored. */
static void add_realigned_edge(CfiOutput *output, CfiRow row, CodeRange range)
{
    const Place *cfa = &row.places[TARGET_CFA];
    bool at_return = cfa->number == UNWIND_RSP && cfa->offset == 8;
    uint32_t framed_bytes = at_return ? 0 : bytes_until_rbp_returns(output->image, range);
    if (framed_bytes > 0)
        layer_add(output->layer, code_range_take(&range, framed_bytes),
                  rule_for(output->rules, &row, false));
    for (unsigned i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        row.places[saved_register(i)] = (Place){.kind = PLACE_SAME};
    layer_add(output->layer, range, rule_for(output->rules, &row, false));
}

/* Where the last call but one returns to, less a byte; 0 if there are not two. */
static uint32_t bytes_until_last_two_calls(const Image *image, CodeRange range)
{
    uint32_t last = 0, before_last = 0;
    Instruction instruction = {.next = range.address};
    while (instruction.next - range.address < range.size_bytes &&
           instruction_decode(image, instruction.next, &instruction)) {
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_CALL) {
            before_last = last;
            last = instruction.next - 1 - range.address;
        }
    }
    return before_last;
}

/* To enter an exception's handler, libgcc makes one call that overwrites its own saved registers
 * and return address with the handler's, one for debuggers, and then leaves by these instructions.
 * From the first of those calls on, its CFI leads to wrong callers. Only such functions save rax
 * and rdx. Gives the bytes of the range that come before. */
static uint32_t bytes_until_throw_lands(const Image *image, const CfiRow *row, CodeRange range)
{
    static const char leave[] = "\x48\x89\xcc\x59"; /* mov %rcx, %rsp; pop %rcx */
    if (row->places[DWARF_RAX].kind != PLACE_AT_OFFSET ||
        row->places[DWARF_RDX].kind != PLACE_AT_OFFSET || range.size_bytes > MAX_THROWER_BYTES)
        return range.size_bytes;
    for (size_t done = 0; done <= strlen(leave); done++) {
        Cursor code = image_at(image, range.address - done);
        if (cursor_accept_literal(&code, leave))
            return 0;
    }
    Cursor after = image_at(image, range.address + range.size_bytes);
    return cursor_accept_literal(&after, leave) ? bytes_until_last_two_calls(image, range)
                                                : range.size_bytes;
}

static void add_plain(CfiOutput *output, const CfiRow *row, bool is_signal_frame, CodeRange range)
{
    UnwindRule dead_end = rule_that_fails();
    CodeRange sound = code_range_take(&range, bytes_until_throw_lands(output->image, row, range));
    if (sound.size_bytes > 0)
        layer_add(output->layer, sound, rule_for(output->rules, row, is_signal_frame));
    if (range.size_bytes > 0)
        layer_add(output->layer, range, rule_set_add(output->rules, &dead_end));
}

void cfi_rules_add(CfiOutput *output, const CfiRow *row, bool is_signal_frame, CodeRange range)
{
    const Place *cfa = &row->places[TARGET_CFA];
    unsigned push_end = plt_push_end(cfa);
    int32_t rbp_offset = 0;
    if (push_end > 0 && !is_signal_frame)
        add_plt(output, *row, range, push_end);
    else if (cfa->kind == PLACE_REGISTER && !is_signal_frame &&
             is_stored_from(&row->places[UNWIND_RBP], UNWIND_RBP, &rbp_offset) && rbp_offset == 0)
        add_realigned_edge(output, *row, range);
    else
        add_plain(output, row, is_signal_frame, range);
}

/* glibc's __mpn_addmul_1 and __mpn_submul_1, behind printf and strtod, push without saying so. Only
 * a C library is checked: this reads the code, which for other files may not be in memory. */
bool cfi_rules_distrust(const Image *image, const CfiRow *row, CodeRange function)
{
    const Place *cfa = &row->places[TARGET_CFA];
    Instruction first;
    return image->may_hold_libc && cfa->kind == PLACE_REGISTER && cfa->number == UNWIND_RSP &&
           returns_as_usual(row) && instruction_decode(image, function.address, &first) &&
           first.decoded.mnemonic == ZYDIS_MNEMONIC_PUSH;
}
