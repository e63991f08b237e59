#include "symbolizer/code/instruction_x86_64.h"

#include "symbolizer/zydis_x86_64.h"

/* Forms that do not fit are decoded every time. */
#define TRIE_NODES_MAX 4096
#define FORMS_MAX INT16_MAX

typedef struct {
    uint8_t offset;
    uint8_t size_bytes;
} Field;

/* An instruction without its address and its numbers. */
typedef struct {
    Instruction instruction;
    Field displacement;
    Field immediate;
} Form;

/* By the next byte: a node's index, or minus a form's number counted from 1, or 0. */
typedef struct {
    int16_t next[256];
} TrieNode;

struct Decoder {
    const ElfFile *binary;
    ZydisDecoder zydis;
};

/* Encodings are the same in every binary. Pages that are not reached take no memory. */
static struct {
    TrieNode nodes[TRIE_NODES_MAX];
    Form forms[FORMS_MAX];
    int16_t last_node;
    int16_t form_count;
} known;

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
    if (name == ZYDIS_REGISTER_RIP)
        return REGISTER_RIP;
    if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
        name += ZYDIS_REGISTER_RAX - ZYDIS_REGISTER_EAX;
    return zydis_dwarf_number(name);
}

static Operand convert(const ZydisDecodedOperand *decoded)
{
    Operand operand = {.base = REGISTER_NONE, .bytes = decoded->size / 8};
    if (decoded->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand.kind = OPERAND_REGISTER;
        operand.base = register_number(decoded->reg.value);
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operand.kind = OPERAND_IMMEDIATE;
        operand.base = decoded->imm.is_relative ? REGISTER_RIP : REGISTER_NONE;
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        operand.base = register_number(decoded->mem.base);
        operand.scale = decoded->mem.index == ZYDIS_REGISTER_NONE ? 0 : MAX(decoded->mem.scale, 1);
        bool is_local = decoded->mem.segment == ZYDIS_REGISTER_FS && operand.base == REGISTER_NONE;
        operand.kind = is_local ? OPERAND_THREAD_LOCAL : OPERAND_MEMORY;
    }
    return operand;
}

/* Gives the number of bytes before the first number, which are all that the form depends on. */
static size_t decode_form(const Decoder *decoder, Cursor code, Form *form)
{
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[2] = {0};
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder->zydis, &context, code.at,
                                                  cursor_left(&code), &decoded)) ||
        ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder->zydis, &context, &decoded, operands,
                                               MIN(decoded.operand_count_visible, 2))))
        return 0;
    *form = (Form){
        .instruction.operation = operation_of(&decoded),
        .instruction.length = decoded.length,
        .displacement = {decoded.raw.disp.offset, decoded.raw.disp.size / 8},
        .immediate = {decoded.raw.imm[0].offset, decoded.raw.imm[0].size / 8},
    };
    if (form->instruction.operation > OPERATION_PADDING) {
        form->instruction.target = convert(&operands[0]);
        form->instruction.source = convert(&operands[1]);
    }
    if (form->displacement.size_bytes)
        return form->displacement.offset;
    return form->immediate.size_bytes ? form->immediate.offset : decoded.length;
}

static void remember(const uint8_t *key, size_t size_bytes, const Form *form)
{
    if (known.form_count == FORMS_MAX)
        return;
    int16_t *slot = &known.nodes[0].next[key[0]];
    for (size_t i = 1; i < size_bytes; i++) {
        if (*slot == 0 && known.last_node + 1 < TRIE_NODES_MAX)
            *slot = ++known.last_node;
        if (*slot <= 0)
            return;
        slot = &known.nodes[*slot].next[key[i]];
    }
    known.forms[known.form_count++] = *form;
    *slot = -known.form_count;
}

/* NULL where there is no instruction. `spare` holds a form that was not known. */
static const Form *find_form(const Decoder *decoder, Cursor code, Form *spare)
{
    int node = 0;
    for (const uint8_t *byte = code.at; byte < code.end; byte++) {
        node = known.nodes[node].next[*byte];
        if (node == 0)
            break;
        if (node < 0) {
            const Form *form = &known.forms[-node - 1];
            return form->instruction.length <= cursor_left(&code) ? form : NULL;
        }
    }
    size_t key_bytes = decode_form(decoder, code, spare);
    if (key_bytes == 0)
        return NULL;
    remember(code.at, key_bytes, spare);
    return spare;
}

static void fill_number(Operand *operand, const Form *form, Cursor code, uint64_t next_address)
{
    if (operand->kind == OPERAND_NONE || operand->kind == OPERAND_REGISTER)
        return;
    Field field = operand->kind == OPERAND_IMMEDIATE ? form->immediate : form->displacement;
    Cursor bytes = cursor_after(code, field.offset);
    uint64_t number = 0;
    /* Constant sizes let the compiler turn each read into one load. */
    if (field.size_bytes == 1)
        number = cursor_signed(&bytes, 1);
    else if (field.size_bytes == 4)
        number = cursor_signed(&bytes, 4);
    else if (field.size_bytes > 0)
        number = cursor_signed(&bytes, field.size_bytes);
    operand->number = number + (operand->base == REGISTER_RIP ? next_address : 0);
}

Decoder *decoder_new(const ElfFile *binary)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->binary = binary;
    decoder->zydis = zydis_decoder();
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    g_free(decoder);
}

GArray *decoder_read(Decoder *decoder, Range range)
{
    GArray *instructions = g_array_new(false, false, sizeof(Instruction));
    if (range.end - range.start > FUNCTION_MAX_BYTES)
        return instructions;
    Cursor code = elf_file_memory(decoder->binary, range.start);
    g_array_set_size(instructions, MIN(range.end - range.start, cursor_left(&code)));
    size_t count = 0;
    Form spare;
    const Form *form;
    for (uint64_t address = range.start;
         address < range.end && (form = find_form(decoder, code, &spare));) {
        Instruction *instruction = &g_array_index(instructions, Instruction, count++);
        *instruction = form->instruction;
        instruction->address = address;
        address += instruction->length;
        fill_number(&instruction->target, form, code, address);
        fill_number(&instruction->source, form, code, address);
        cursor_bytes(&code, instruction->length);
    }
    return g_array_set_size(instructions, count);
}
