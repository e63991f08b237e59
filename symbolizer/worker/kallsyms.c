#include "symbolizer/worker/kallsyms.h"

#include "common/clock.h"
#include "common/error.h"

#include <stdio.h>
#include <unistd.h>

static const int64_t modules_fresh_ns = 10 * NS_PER_SECOND;
static const uint64_t page_mask = 4095;

typedef struct {
    uint64_t pointer;
    const char *name;
    const char *module; /* interned; NULL in the kernel itself */
} KernelSymbol;

struct Kallsyms {
    GArray *symbols; /* sorted */
    GStringChunk *strings;
    uint64_t text_start;
    uint64_t text_end;
    int64_t read_at_ns;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Lines are "ffffffffc0001000 t name\t[module]". The strings point into `line`. */
static bool next_function(FILE *stream, char line[static 1024], KernelSymbol *symbol)
{
    while (stream && fgets(line, 1024, stream)) {
        char *rest;
        symbol->pointer = strtoull(line, &rest, 16);
        if (strlen(rest) < 4 || !strchr("tTwW", rest[1]))
            continue;
        rest += 3;
        symbol->name = strsep(&rest, "\t\n");
        symbol->module = rest && *rest ? rest : NULL;
        return true;
    }
    return false;
}

Description *kallsyms_describe(int fd, GError **error)
{
    g_autoptr(FILE) stream = fdopen(dup(fd), "r");
    char line[1024];
    KernelSymbol symbol;
    while (next_function(stream, line, &symbol)) {
        if (!g_str_equal(symbol.name, "_stext"))
            continue;
        if (symbol.pointer == 0)
            break;
        Description *description = description_new();
        description->recognized = true;
        CodeSegment text = {symbol.pointer, -symbol.pointer, 0};
        g_array_append_val(description->segments, text);
        return description;
    }
    fail(error, "the kernel hides its addresses; set kernel.kptr_restrict to 1");
    return NULL;
}

Kallsyms *kallsyms_new(void)
{
    Kallsyms *kallsyms = g_new0(Kallsyms, 1);
    kallsyms->symbols = g_array_new(false, false, sizeof(KernelSymbol));
    kallsyms->strings = g_string_chunk_new(1 << 20);
    return kallsyms;
}

void kallsyms_free(Kallsyms *kallsyms)
{
    g_array_unref(kallsyms->symbols);
    g_string_chunk_free(kallsyms->strings);
    g_free(kallsyms);
}

static int compare_symbols(const void *left, const void *right)
{
    const KernelSymbol *a = left, *b = right;
    return (a->pointer > b->pointer) - (a->pointer < b->pointer);
}

/* Of the names at one address, those of section marks and of 32-bit entry points say least. */
static bool is_poor_name(const char *name)
{
    return g_str_has_suffix(name, "text_start") || g_str_has_suffix(name, "text_end") ||
           g_str_has_prefix(name, "__ia32_");
}

static void read_symbols(Kallsyms *kallsyms, int fd)
{
    GArray *symbols = g_array_set_size(kallsyms->symbols, 0);
    g_string_chunk_clear(kallsyms->strings);
    g_autoptr(FILE) stream = fdopen(dup(fd), "r");
    if (stream)
        setvbuf(stream, NULL, _IOFBF, 1 << 16);

    char line[1024];
    KernelSymbol symbol;
    bool sorted = true;
    while (next_function(stream, line, &symbol)) {
        if (g_str_equal(symbol.name, "_stext"))
            kallsyms->text_start = symbol.pointer;
        if (g_str_equal(symbol.name, "_etext"))
            kallsyms->text_end = symbol.pointer;
        if (g_str_has_prefix(symbol.name, "__pfx_")) /* padding before a function */
            continue;

        KernelSymbol *last =
            symbols->len ? &g_array_index(symbols, KernelSymbol, symbols->len - 1) : NULL;
        if (last && last->pointer == symbol.pointer) {
            if (is_poor_name(last->name))
                last->name = g_string_chunk_insert(kallsyms->strings, symbol.name);
            continue;
        }
        sorted = sorted && (!last || last->pointer < symbol.pointer);
        symbol.name = g_string_chunk_insert(kallsyms->strings, symbol.name);
        if (symbol.module)
            symbol.module = g_string_chunk_insert_const(kallsyms->strings, symbol.module);
        g_array_append_val(symbols, symbol);
    }
    if (!sorted)
        g_array_sort(symbols, compare_symbols);
    kallsyms->read_at_ns = clock_now_ns(CLOCK_MONOTONIC);
}

/* Symbols have no sizes. One ends where its module's next begins; the last gets its page. */
static const KernelSymbol *find_symbol(const Kallsyms *kallsyms, uint64_t pointer)
{
    const KernelSymbol *symbols = (void *)kallsyms->symbols->data;
    size_t after = 0;
    for (size_t end = kallsyms->symbols->len; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (symbols[middle].pointer <= pointer)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0)
        return NULL;

    const KernelSymbol *symbol = &symbols[after - 1];
    if (!symbol->module)
        return pointer < kallsyms->text_end ? symbol : NULL;
    bool has_next = after < kallsyms->symbols->len && symbols[after].module == symbol->module;
    return has_next || pointer <= (symbol->pointer | page_mask) ? symbol : NULL;
}

Location *kallsyms_resolve(Kallsyms *kallsyms, int fd, uint64_t address, AddressRole role)
{
    bool in_module = address >= kallsyms->text_end - kallsyms->text_start;
    if (kallsyms->read_at_ns == 0 ||
        (in_module && clock_now_ns(CLOCK_MONOTONIC) - kallsyms->read_at_ns > modules_fresh_ns))
        read_symbols(kallsyms, fd);

    Location *location = location_new();
    Frame frame = {0};
    const KernelSymbol *symbol =
        find_symbol(kallsyms, kallsyms->text_start + address - (role == ROLE_CALLER));
    if (symbol) {
        location->function_start = symbol->pointer - kallsyms->text_start;
        frame.symbol = g_strdup(symbol->name);
        frame.function = g_strndup(symbol->name, strcspn(symbol->name, ".")); /* as in f.isra.0 */
    }
    g_array_append_val(location->frames, frame);
    return location;
}
