#include "symbolizer/symbol_table.h"

struct SymbolTable {
    GArray *symbols; /* by address, the best name first; then the added ones */
    RangeMap *index;
    GStringChunk *names;
};

/* A symbol as read, before it is known how far it reaches. */
typedef struct {
    Symbol symbol;
    uint64_t section_end;
    bool is_label; /* has no type */
    bool from_full_table;
} Candidate;

static const char *without_version(SymbolTable *table, const char *name)
{
    const char *version = strchr(name, '@');
    return version ? g_string_chunk_insert_len(table->names, name, version - name) : name;
}

static bool names_code(Elf *elf, const GElf_Sym *symbol, GElf_Shdr *section)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol->st_shndx != SHN_UNDEF &&
           gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
           (section->sh_flags & SHF_EXECINSTR) &&
           symbol->st_value - section->sh_addr < section->sh_size;
}

static void read_section(SymbolTable *table, ElfFile *file, const char *name, GArray *candidates)
{
    Elf *elf = elf_file_elf(file);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_find_section(file, name, &header), NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        GElf_Shdr section;
        if (!names_code(elf, &entry, &section))
            continue;
        const char *text = elf_strptr(elf, header.sh_link, entry.st_name);
        if (!text || !*text)
            continue;
        Candidate candidate = {
            .symbol.name = without_version(table, text),
            .symbol.range = {entry.st_value, entry.st_value + entry.st_size},
            .symbol.exported = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
            .symbol.is_resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
            .section_end = section.sh_addr + section.sh_size,
            .is_label = GELF_ST_TYPE(entry.st_info) == STT_NOTYPE,
            .from_full_table = header.sh_type == SHT_SYMTAB,
        };
        g_array_append_val(candidates, candidate);
    }
}

static bool has_size(const Candidate *candidate)
{
    return candidate->symbol.range.end > candidate->symbol.range.start;
}

/* Lower is better: `malloc` before `__libc_malloc`. The vDSO's plain names would pass for libc's.
 */
static unsigned obscurity(const Candidate *candidate)
{
    const char *name = candidate->symbol.name;
    size_t underscores = g_str_has_prefix(name, "__vdso_") ? 0 : 1 + strspn(name, "_");
    return !has_size(candidate) << 10 | candidate->is_label << 9 |
           !candidate->symbol.exported << 8 | MIN(underscores, 255);
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->symbol.range.start != b->symbol.range.start)
        return a->symbol.range.start < b->symbol.range.start ? -1 : 1;
    if (obscurity(a) != obscurity(b))
        return obscurity(a) < obscurity(b) ? -1 : 1;
    size_t a_length = strlen(a->symbol.name);
    size_t b_length = strlen(b->symbol.name);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    int order = strcmp(a->symbol.name, b->symbol.name);
    return order ? order : b->from_full_table - a->from_full_table;
}

/* Assembly often leaves out the size. The FDE tells it; without one, a full table's symbol reaches
 * to the next symbol or FDE. */
static uint64_t guess_end(const GArray *candidates, size_t index, CallFrames *frames)
{
    const Candidate *candidate = &g_array_index(candidates, Candidate, index);
    uint64_t start = candidate->symbol.range.start;
    uint64_t limit = candidate->section_end;
    for (size_t i = index + 1; i < candidates->len; i++) {
        uint64_t next = g_array_index(candidates, Candidate, i).symbol.range.start;
        if (next > start) {
            limit = MIN(limit, next);
            break;
        }
    }
    Range described = call_frames_function(frames, start);
    if (described.end)
        return MIN(described.end, limit);
    uint64_t end = start;
    limit = MIN(limit, start + UINT16_MAX);
    while (candidate->from_full_table && end < limit && !call_frames_function(frames, end).end)
        end++;
    return end;
}

static void append(SymbolTable *table, Symbol symbol, bool indexed)
{
    if (indexed)
        range_map_add(table->index, symbol.range, table->symbols->len);
    g_array_append_val(table->symbols, symbol);
}

static void append_sorted(SymbolTable *table, const GArray *candidates, CallFrames *frames)
{
    Symbol previous = {0};
    uint64_t sized_reach = 0;
    for (size_t i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Symbol symbol = candidate->symbol;
        bool is_alias = previous.name && previous.range.start == symbol.range.start;
        if (is_alias && g_str_equal(previous.name, symbol.name))
            continue;
        if (has_size(candidate))
            sized_reach = MAX(sized_reach, symbol.range.end);
        else if (is_alias || symbol.range.start < sized_reach)
            continue; /* a label within a function */
        else
            symbol.range.end = guess_end(candidates, i, frames);
        append(table, symbol, !is_alias);
        previous = symbol;
    }
}

SymbolTable *symbol_table_new(ElfFile *const *files, CallFrames *frames)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(Symbol));
    table->index = range_map_new(HIGHEST_VALUE_WINS);
    table->names = g_string_chunk_new(4096);

    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (; *files; files++) {
        read_section(table, *files, ".symtab", candidates);
        read_section(table, *files, ".dynsym", candidates);
    }
    g_array_sort(candidates, compare_candidates);
    append_sorted(table, candidates, frames);
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    g_array_unref(table->symbols);
    range_map_free(table->index);
    g_string_chunk_free(table->names);
    g_free(table);
}

void symbol_table_add(SymbolTable *table, Symbol symbol)
{
    symbol.name = g_string_chunk_insert(table->names, symbol.name);
    append(table, symbol, true);
}

const Symbol *symbol_table_find(SymbolTable *table, uint64_t address)
{
    const RangeEntry *entry = range_map_find(table->index, address);
    return entry ? &g_array_index(table->symbols, Symbol, entry->value) : NULL;
}

const Symbol *symbol_table_next_alias(const SymbolTable *table, const Symbol *symbol)
{
    const Symbol *next = symbol + 1;
    const Symbol *end = &g_array_index(table->symbols, Symbol, table->symbols->len);
    return next < end && next->range.start == symbol->range.start ? next : NULL;
}

const Symbol *symbol_table_at(const SymbolTable *table, size_t index)
{
    return index < table->symbols->len ? &g_array_index(table->symbols, Symbol, index) : NULL;
}
