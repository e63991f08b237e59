#include "symbolizer/variables.h"

#include "symbolizer/names.h"
#include "symbolizer/range_map.h"

typedef struct {
    const char *symbol;
    Range range;
} Variable;

struct Variables {
    GArray *all; /* the best name for an address first */
    RangeMap *index;
};

static void read_section(GArray *all, ElfFile *file, const char *name)
{
    Elf *elf = elf_file_elf(file);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_find_section(file, name, &header), NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
            entry.st_shndx == SHN_ABS)
            continue;
        Variable variable = {elf_strptr(elf, header.sh_link, entry.st_name),
                             {entry.st_value, entry.st_value + entry.st_size}};
        if (variable.symbol && *variable.symbol)
            g_array_append_val(all, variable);
    }
}

/* The smallest variable wins, and then the name that a programmer would write. */
static int compare_variables(const void *left, const void *right)
{
    const Variable *a = left, *b = right;
    uint64_t a_size = a->range.end - a->range.start, b_size = b->range.end - b->range.start;
    if (a_size != b_size)
        return a_size < b_size ? -1 : 1;
    return (int)strspn(a->symbol, "_") - (int)strspn(b->symbol, "_");
}

Variables *variables_new(ElfFile *const *files)
{
    Variables *variables = g_new0(Variables, 1);
    variables->all = g_array_new(false, false, sizeof(Variable));
    variables->index = range_map_new(LOWEST_VALUE_WINS);
    for (; *files; files++) {
        read_section(variables->all, *files, ".symtab");
        read_section(variables->all, *files, ".dynsym");
    }
    g_array_sort(variables->all, compare_variables);
    for (unsigned i = 0; i < variables->all->len; i++)
        range_map_add(variables->index, g_array_index(variables->all, Variable, i).range, i);
    return variables;
}

void variables_free(Variables *variables)
{
    g_array_unref(variables->all);
    range_map_free(variables->index);
    g_free(variables);
}

/* Compilers number the static variables of functions, as in "lock.0". */
static char *readable_name(const char *symbol)
{
    char *name = name_of_symbol(symbol);
    char *dot = strrchr(name, '.');
    if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0';
    return name;
}

Frame variables_describe(Variables *variables, uint64_t address)
{
    const RangeEntry *entry = range_map_find(variables->index, address);
    if (!entry)
        return (Frame){0};
    const char *versioned = g_array_index(variables->all, Variable, entry->value).symbol;
    char *symbol = g_strndup(versioned, strcspn(versioned + 1, "@") + 1);
    g_autofree char *name = readable_name(symbol);
    uint64_t offset = address - entry->range.start;
    return (Frame){
        .function = offset ? name_cut(g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, offset))
                           : g_steal_pointer(&name),
        .symbol = symbol,
    };
}

uint64_t variables_find(const Variables *variables, const char *symbol)
{
    uint64_t address = 0;
    for (unsigned i = 0; i < variables->all->len; i++) {
        const Variable *variable = &g_array_index(variables->all, Variable, i);
        if (!g_str_equal(variable->symbol, symbol))
            continue;
        if (address && address != variable->range.start)
            return 0;
        address = variable->range.start;
    }
    return address;
}
