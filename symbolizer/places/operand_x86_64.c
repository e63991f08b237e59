#include "symbolizer/places/operand.h"

/* In the order of their DWARF numbers. */
static const char *const register_names[][5] = {
    {"rax", "eax", "ax", "al"},
    {"rdx", "edx", "dx", "dl"},
    {"rcx", "ecx", "cx", "cl"},
    {"rbx", "ebx", "bx", "bl"},
    {"rsi", "esi", "si", "sil"},
    {"rdi", "edi", "di", "dil"},
    {"rbp", "ebp", "bp", "bpl"},
    {"rsp", "esp", "sp", "spl"},
    {"r8", "r8d", "r8w", "r8b"},
    {"r9", "r9d", "r9w", "r9b"},
    {"r10", "r10d", "r10w", "r10b"},
    {"r11", "r11d", "r11w", "r11b"},
    {"r12", "r12d", "r12w", "r12b"},
    {"r13", "r13d", "r13w", "r13b"},
    {"r14", "r14d", "r14w", "r14b"},
    {"r15", "r15d", "r15w", "r15b"},
    {"rip"},
};

static bool parse_register(const char *text, uint8_t *number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(register_names); i++)
        if (g_strv_contains(register_names[i], text + (*text == '%'))) {
            *number = i;
            return true;
        }
    return false;
}

static bool is_size(uint64_t bytes)
{
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* Numbers, and at most one variable, whose address is then in *variable. */
static bool parse_sum(const Contents *contents, const char *text, uint64_t *sum, uint64_t *variable)
{
    while (*text) {
        bool is_negative = *text == '-';
        text += *text == '-' || *text == '+';
        g_autofree char *term = g_strndup(text, strcspn(text, "+-"));
        text += strlen(term);
        char *end;
        uint64_t number = g_ascii_strtoull(term, &end, 0);
        if (g_ascii_isdigit(*term) && !*end)
            *sum += is_negative ? -number : number;
        else if (is_negative || *variable ||
                 !(*variable = variables_find(symbolizer_variables(contents->symbolizer), term)))
            return false;
    }
    return true;
}

/* "displacement(base,index,scale)", where any part may be missing. */
static bool parse_memory(const Contents *contents, const char *text, uint64_t address,
                         ProbeOperand *operand)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "(,)", -1);
    size_t count = g_strv_length(parts);
    uint64_t sum = 0, variable = 0, scale = count > 4 ? g_ascii_strtoull(parts[3], NULL, 10) : 1;
    if (count == 0 || count == 2 || count > 5 || !is_size(scale) ||
        !parse_sum(contents, parts[0], &sum, &variable) ||
        (count > 2 && *parts[1] && !parse_register(g_strstrip(parts[1]), &operand->base)) ||
        (count > 3 && !parse_register(g_strstrip(parts[2]), &operand->index)))
        return false;
    bool is_relative = operand->base == OPERAND_PROBED_ADDRESS;
    operand->kind = OPERAND_MEMORY;
    operand->scale = scale;
    operand->displacement = (int64_t)(sum + variable - (is_relative ? address : 0));
    return operand->index != OPERAND_PROBED_ADDRESS && (!is_relative || variable);
}

bool operand_parse(const Contents *contents, const char *text, uint64_t address,
                   ProbeOperand *operand)
{
    *operand = (ProbeOperand){
        .base = OPERAND_NO_REGISTER, .index = OPERAND_NO_REGISTER, .scale = 1, .size_bytes = 8};
    const char *at = strchr(text, '@');
    if (at) {
        char *end;
        operand->is_signed = *text == '-';
        uint64_t size_bytes = g_ascii_strtoull(text + operand->is_signed, &end, 10);
        operand->is_real = *end == 'f';
        operand->size_bytes = size_bytes;
        if (end + operand->is_real != at || !is_size(size_bytes) ||
            (operand->is_real && size_bytes < 4))
            return false;
        text = at + 1;
    }
    /* Intel's syntax has no mark for a constant. */
    if (*text == '$' || !text[strspn(text, "-" G_CSET_DIGITS)]) {
        uint64_t sum = 0, variable = 0;
        bool is_number =
            *text && parse_sum(contents, text + (*text == '$'), &sum, &variable) && !variable;
        operand->kind = OPERAND_CONSTANT;
        operand->displacement = (int64_t)sum;
        return is_number;
    }
    operand->kind = OPERAND_REGISTER;
    if (parse_register(text, &operand->base))
        return operand->base != OPERAND_PROBED_ADDRESS;
    return parse_memory(contents, text, address, operand);
}

bool is_usdt_nop(Cursor code)
{
    return cursor_accept_literal(&code, "\x90");
}
