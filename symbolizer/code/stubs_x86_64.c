#include "symbolizer/code/stubs.h"

#include "symbolizer/code/instruction_x86_64.h"

#define STUB_ALIGNMENT 8
#define VDSO_MAX_BYTES (128 << 10)

static const char *relocation_name(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *entry,
                                   SymbolTable *symbols)
{
    if (GELF_R_TYPE(entry->r_info) == R_X86_64_IRELATIVE) {
        const Symbol *resolver = symbol_table_find(symbols, entry->r_addend);
        return resolver ? resolver->name : NULL;
    }
    if (GELF_R_TYPE(entry->r_info) != R_X86_64_JUMP_SLOT &&
        GELF_R_TYPE(entry->r_info) != R_X86_64_GLOB_DAT)
        return NULL;
    Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(entry->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* From the address of each slot in the GOT to the function that the loader puts there. */
static GHashTable *read_slot_names(ElfFile *binary, SymbolTable *symbols)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    Elf *elf = elf_file_elf(binary);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela entry;
        for (int i = 0; gelf_getrela(data, i, &entry); i++) {
            const char *name = relocation_name(elf, &header, &entry, symbols);
            if (name && *name)
                g_hash_table_insert(names, GSIZE_TO_POINTER(entry.r_offset), (char *)name);
        }
    }
    return names;
}

static void add_stub(SymbolTable *symbols, Range range, const char *callee)
{
    g_autofree char *name = callee ? g_strconcat(callee, PLT_SUFFIX, NULL) : g_strdup("[plt]");
    symbol_table_add(symbols, (Symbol){.name = name, .range = range, .is_stub = true});
}

/* Linkers differ in the size and the code of a stub. In all of them it starts at an aligned address
 * after a jump or padding, and holds one jump through the GOT. */
static void name_section(Decoder *decoder, Range section, GHashTable *slots, SymbolTable *symbols)
{
    g_autoptr(GArray) code = decoder_read(decoder, section);
    uint64_t start = section.start;
    const char *callee = NULL;
    bool may_start = false;
    for (size_t i = 0; i < code->len; i++) {
        const Instruction *instruction = &g_array_index(code, Instruction, i);
        bool is_padding = instruction->operation == OPERATION_PADDING;
        if (may_start && !is_padding && instruction->address % STUB_ALIGNMENT == 0) {
            add_stub(symbols, (Range){start, instruction->address}, callee);
            start = instruction->address;
            callee = NULL;
        }
        may_start = is_padding || instruction->operation == OPERATION_JUMP;
        if (instruction->operation == OPERATION_JUMP &&
            instruction->target.kind == OPERAND_MEMORY && instruction->target.base == REGISTER_RIP)
            callee = g_hash_table_lookup(slots, GSIZE_TO_POINTER(instruction->target.number));
        if (i + 1 == code->len)
            add_stub(symbols, (Range){start, instruction->address + instruction->length}, callee);
    }
}

void stubs_name_plt(ElfFile *binary, SymbolTable *symbols)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    g_autoptr(Decoder) decoder = decoder_new(binary);
    g_autoptr(GHashTable) slots = read_slot_names(binary, symbols);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        GElf_Shdr header;
        if (elf_file_find_section(binary, sections[i], &header))
            name_section(decoder, (Range){header.sh_addr, header.sh_addr + header.sh_size}, slots,
                         symbols);
    }
}

typedef struct {
    Decoder *decoder;
    SymbolTable *symbols;
    CallFrames *frames;
    Range text;
    GHashTable *names; /* the start of an unnamed function, to the exports that reach it */
} Vdso;

/* Hand-written code may have no FDE, and then lasts until the next code that is known. */
static Range unnamed_function(const Vdso *vdso, uint64_t address)
{
    if (!range_contains(vdso->text, address) || symbol_table_find(vdso->symbols, address))
        return (Range){0};
    Range function = call_frames_function(vdso->frames, address);
    if (function.end)
        return function;
    uint64_t end = address;
    while (end < vdso->text.end && !symbol_table_find(vdso->symbols, end) &&
           !call_frames_function(vdso->frames, end).end)
        end++;
    return (Range){address, end};
}

static bool leaves_directly(const Instruction *instruction, Range function)
{
    bool is_call =
        instruction->operation == OPERATION_CALL && instruction->target.kind == OPERAND_IMMEDIATE;
    return (is_call || instruction_is_direct_jump(instruction)) &&
           !range_contains(function, instruction->target.number);
}

static void spread_name(const Vdso *vdso, const Symbol *export)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Range));
    g_array_append_val(pending, export->range);
    for (size_t next = 0; next < pending->len; next++) {
        Range caller = g_array_index(pending, Range, next);
        g_autoptr(GArray) code = decoder_read(vdso->decoder, caller);
        for (size_t i = 0; i < code->len; i++) {
            const Instruction *instruction = &g_array_index(code, Instruction, i);
            if (!leaves_directly(instruction, caller))
                continue;
            Range callee = unnamed_function(vdso, instruction->target.number);
            void *key = GSIZE_TO_POINTER(callee.start);
            if (!callee.end || !g_hash_table_add(seen, key))
                continue;
            const char *others = g_hash_table_lookup(vdso->names, key);
            g_hash_table_insert(vdso->names, key,
                                others ? g_strjoin("/", others, export->name, NULL)
                                       : g_strdup(export->name));
            g_array_append_val(pending, callee);
        }
    }
}

void stubs_name_vdso(ElfFile *binary, SymbolTable *symbols, CallFrames *frames)
{
    GElf_Shdr section;
    if (!elf_file_find_section(binary, ".text", &section) || section.sh_size > VDSO_MAX_BYTES)
        return;
    g_autoptr(Decoder) decoder = decoder_new(binary);
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Range text = {section.sh_addr, section.sh_addr + section.sh_size};
    const Vdso vdso = {decoder, symbols, frames, text, names};
    for (uint64_t address = text.start; address < text.end; address++) {
        const Symbol *export = symbol_table_find(symbols, address);
        if (export && export->range.start == address)
            spread_name(&vdso, export);
    }

    for (uint64_t address = text.start; address < text.end; address++) {
        const char *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(address));
        if (!name && call_frames_function(frames, address).start != address)
            continue;
        Range range = unnamed_function(&vdso, address);
        if (range.end)
            symbol_table_add(symbols,
                             (Symbol){.name = name ? name : "[vdso helper]", .range = range});
    }
}
