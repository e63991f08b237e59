#include "symbolizer/symbolizer.h"

#include "common/error.h"
#include "symbolizer/code/parts.h"
#include "symbolizer/code/stubs.h"
#include "symbolizer/contents.h"
#include "symbolizer/names.h"
#include "symbolizer/paths.h"

#define VDSO_PATH "[vdso]"
#define ALIASES_NAMED_MAX 3

struct Symbolizer {
    ElfFile *binary;
    ElfFile *debug_file; /* NULL if the binary is its own, or has none */
    Companions *companions;
    SymbolLevel level;
    bool is_system;
    GoTable *go;          /* NULL without Go code */
    Variables *variables; /* NULL until needed */

    /* From the first look-up on. */
    CallFrames *frames;
    SymbolTable *symbols;
    Parts *parts;
    DebugInfo *debug_info; /* NULL without lines */
    bool user_code_has_lines;
};

static bool has_section(const ElfFile *file, const char *name)
{
    return file && elf_file_find_section(file, name, NULL);
}

static bool has_lines(const ElfFile *file)
{
    return has_section(file, ".debug_info") && has_section(file, ".debug_line");
}

static SymbolLevel level_of(const ElfFile *file)
{
    if (has_lines(file))
        return SYMBOLS_LINES;
    if (has_section(file, ".symtab"))
        return SYMBOLS_FUNCTIONS;
    return has_section(file, ".dynsym") ? SYMBOLS_EXPORTED : SYMBOLS_NONE;
}

static bool is_vdso(const Symbolizer *symbolizer)
{
    return g_str_equal(elf_file_path(symbolizer->binary), VDSO_PATH);
}

Symbolizer *symbolizer_new(int fd, const char *path, const DebugFiles *debug_files, GError **error)
{
    g_autoptr(ElfFile) opened = elf_file_new(fd, path, error);
    if (!opened)
        return NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(elf_file_elf(opened), &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        fail(error, "%s is not a linked binary; name a program or a shared library", path);
        return NULL;
    }

    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    ElfFile *binary = symbolizer->binary = g_steal_pointer(&opened);
    symbolizer->companions = companions_new(binary, debug_files);
    if (!has_lines(binary))
        symbolizer->debug_file = companions_open_debug_file(symbolizer->companions);
    if (!has_lines(binary) && !symbolizer->debug_file)
        symbolizer->debug_file = elf_file_new_mini_debug_info(binary);
    symbolizer->go = elf_file_image(binary) ? go_table_new(elf_file_image(binary)) : NULL;
    symbolizer->level =
        symbolizer->go ? SYMBOLS_LINES : MAX(level_of(binary), level_of(symbolizer->debug_file));
    symbolizer->is_system =
        is_vdso(symbolizer) || (elf_file_is_library(binary) && path_is_system_library(path));
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    g_clear_pointer(&symbolizer->variables, variables_free);
    g_clear_pointer(&symbolizer->debug_info, debug_info_free);
    g_clear_pointer(&symbolizer->parts, parts_free);
    g_clear_pointer(&symbolizer->symbols, symbol_table_free);
    g_clear_pointer(&symbolizer->frames, call_frames_free);
    go_table_free(symbolizer->go);
    companions_free(symbolizer->companions);
    g_clear_pointer(&symbolizer->debug_file, elf_file_free);
    elf_file_free(symbolizer->binary);
    g_free(symbolizer);
}

static void load_symbols(Symbolizer *symbolizer)
{
    if (symbolizer->symbols)
        return;
    ElfFile *binary = symbolizer->binary;
    symbolizer->frames = call_frames_new(binary);
    symbolizer->symbols =
        symbol_table_new((ElfFile *[]){binary, symbolizer->debug_file, NULL}, symbolizer->frames);
    if (is_vdso(symbolizer))
        stubs_name_vdso(binary, symbolizer->symbols, symbolizer->frames);
    else
        stubs_name_plt(binary, symbolizer->symbols);
}

static void load(Symbolizer *symbolizer)
{
    if (symbolizer->parts)
        return;
    load_symbols(symbolizer);
    ElfFile *binary = symbolizer->binary;
    symbolizer->parts = parts_new(binary, symbolizer->symbols, symbolizer->frames);

    if (has_lines(binary) || has_lines(symbolizer->debug_file)) {
        ElfFile *file = has_lines(binary) ? binary : symbolizer->debug_file;
        symbolizer->debug_info = debug_info_new(file, symbolizer->companions);
    }
    symbolizer->user_code_has_lines = symbolizer->debug_info && !symbolizer->is_system &&
                                      debug_info_has_user_code(symbolizer->debug_info);
}

Contents symbolizer_contents(Symbolizer *symbolizer)
{
    load_symbols(symbolizer);
    return (Contents){symbolizer,         symbolizer->binary, symbolizer->symbols,
                      symbolizer->frames, symbolizer->go,     symbolizer->is_system};
}

DebugInfo *symbolizer_debug_info(Symbolizer *symbolizer)
{
    load(symbolizer);
    return symbolizer->debug_info;
}

Variables *symbolizer_variables(Symbolizer *symbolizer)
{
    if (!symbolizer->variables)
        symbolizer->variables =
            variables_new((ElfFile *[]){symbolizer->binary, symbolizer->debug_file, NULL});
    return symbolizer->variables;
}

static char *function_of_symbol(const Symbol *symbol)
{
    if (!symbol->is_stub || !g_str_has_suffix(symbol->name, PLT_SUFFIX))
        return name_of_symbol(symbol->name);
    g_autofree char *callee = g_strndup(symbol->name, strlen(symbol->name) - strlen(PLT_SUFFIX));
    g_autofree char *name = name_of_symbol(callee);
    return name_cut(g_strconcat(name, PLT_SUFFIX, NULL));
}

/* Of the names at one address, the one that the debug information is about. */
static const Symbol *matching_alias(const Symbolizer *symbolizer, const Symbol *first,
                                    const SourceFrame *source)
{
    if (!source->function || !symbol_table_next_alias(symbolizer->symbols, first))
        return first;
    const char *wanted = source->symbol ? source->symbol : source->function;
    for (const Symbol *symbol = first; symbol;
         symbol = symbol_table_next_alias(symbolizer->symbols, symbol))
        if (g_str_equal(symbol->name, wanted))
            return symbol;
    return first;
}

/* The symbol knows better where the DWARF has no name, or leaves out its scope, or has a library's
 * inner name (__libc_malloc) for what it exports (malloc). */
static char *outermost_name(const Symbolizer *symbolizer, const SourceFrame *source,
                            const Symbol *symbol)
{
    if (!source->function || (source->name_is_bare && symbolizer->is_system && symbol->exported))
        return function_of_symbol(symbol);
    char *demangled = source->name_is_bare ? name_demangle(symbol->name) : NULL;
    return demangled ? demangled : g_strdup(source->function);
}

static bool is_own(const Symbolizer *symbolizer, const SourceFrame *source, const Symbol *symbol)
{
    if (symbolizer->is_system || source->is_implicit ||
        (symbol && (symbol->is_stub || symbol_is_start_up(symbol->name))))
        return false;
    if (source->place.file.path)
        return !source->place.file.is_system;
    return !symbolizer->user_code_has_lines;
}

/* `symbol` is NULL for an inlined frame, and for a function that has none. */
static Frame make_frame(const Symbolizer *symbolizer, const SourceFrame *source,
                        const Symbol *symbol)
{
    if (symbol && !symbolizer->is_system)
        symbol = matching_alias(symbolizer, symbol, source);
    const char *linker_name =
        !source->symbol && source->name_is_bare ? source->function : source->symbol;
    return (Frame){
        .function =
            symbol ? outermost_name(symbolizer, source, symbol) : g_strdup(source->function),
        .symbol = g_strdup(symbol ? symbol->name : linker_name),
        .file = g_strdup(source->place.file.path),
        .line = source->place.file.path ? source->place.line : 0,
        .function_line = source->function_line,
        .own = is_own(symbolizer, source, symbol),
    };
}

/* The code around an address as the binary itself tells it; empty if it does not. */
static Range function_bounds(Symbolizer *symbolizer, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(symbolizer->symbols, address);
    return symbol ? symbol->range : call_frames_function(symbolizer->frames, address);
}

/* False unless Go's own table knows the address. */
static bool find_go_frames(const Symbolizer *symbolizer, uint64_t address, Location *location)
{
    if (!symbolizer->go || !go_table_lookup(symbolizer->go, address, location))
        return false;
    for (size_t i = 0; i < location->frames->len; i++) {
        Frame *frame = &g_array_index(location->frames, Frame, i);
        frame->own = !symbolizer->is_system && frame->file && !path_is_system_source(frame->file);
    }
    return true;
}

/* Sets the frames and the function's start, and gives the function's bounds. */
static Range find_frames(Symbolizer *symbolizer, uint64_t address, Location *location)
{
    g_autoptr(GArray) sources = g_array_new(false, true, sizeof(SourceFrame));
    Range described = {0};
    if (symbolizer->debug_info)
        described = debug_info_find(symbolizer->debug_info, address, sources);
    if (sources->len == 0 && find_go_frames(symbolizer, address, location))
        return function_bounds(symbolizer, address);
    if (sources->len == 0)
        g_array_set_size(sources, 1);

    const Symbol *symbol = symbol_table_find(symbolizer->symbols, address);
    for (size_t i = 0; i < sources->len; i++) {
        bool inlined = i + 1 < sources->len;
        Frame frame = make_frame(symbolizer, &g_array_index(sources, SourceFrame, i),
                                 inlined ? NULL : symbol);
        frame.inlined = inlined;
        g_array_append_val(location->frames, frame);
    }
    Range bounds = function_bounds(symbolizer, address);
    if (!bounds.end)
        bounds = described;
    location->function_start = bounds.start;
    return bounds;
}

Location *symbolizer_lookup(Symbolizer *symbolizer, uint64_t address)
{
    load(symbolizer);
    Location *location = location_new();
    Range function = find_frames(symbolizer, address, location);
    parts_find(symbolizer->parts, function, address, location);
    return location;
}

/* Names that differ only in leading underscores were given to one function on purpose. */
static GStrv find_aliases(Symbolizer *symbolizer, uint64_t address, const Frame *outermost)
{
    g_autoptr(GStrvBuilder) aliases = g_strv_builder_new();
    const Symbol *symbol = symbol_table_find(symbolizer->symbols, address);
    if (symbolizer->is_system || !symbol || symbol->is_stub ||
        !symbol_table_next_alias(symbolizer->symbols, symbol))
        return g_strv_builder_end(aliases);

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(seen, name_of_symbol(outermost->symbol));
    g_hash_table_add(seen, g_strdup(outermost->function));
    const char *bare = outermost->symbol + strspn(outermost->symbol, "_");
    for (; symbol; symbol = symbol_table_next_alias(symbolizer->symbols, symbol)) {
        char *name = name_of_symbol(symbol->name);
        if (g_hash_table_add(seen, name) && !g_str_equal(name + strspn(name, "_"), bare))
            g_strv_builder_add(aliases, name);
    }
    return g_strv_builder_end(aliases);
}

static Frame *outermost_frame(const Location *location)
{
    return &g_array_index(location->frames, Frame, location->frames->len - 1);
}

GStrv symbolizer_aliases(Symbolizer *symbolizer, uint64_t address, const Location *location)
{
    return find_aliases(symbolizer, address, outermost_frame(location));
}

static void mark_aliases(Symbolizer *symbolizer, uint64_t address, Frame *frame)
{
    /* Without lines, a static libc's many aliases would count as the user's. */
    if (!frame->own || !frame->file)
        return;
    g_auto(GStrv) aliases = find_aliases(symbolizer, address, frame);
    size_t count = g_strv_length(aliases);
    if (count == 0)
        return;
    GString *name = g_string_new(frame->function);
    for (size_t i = 0; i < MIN(count, ALIASES_NAMED_MAX); i++)
        g_string_append_printf(name, "%s%s", i == 0 ? " [alias: " : ", ", aliases[i]);
    if (count > ALIASES_NAMED_MAX)
        g_string_append_printf(name, " and %zu more", count - ALIASES_NAMED_MAX);
    g_free(frame->function);
    frame->function = name_cut(g_string_free(g_string_append_c(name, ']'), false));
}

static bool is_signal_trampoline(Symbolizer *symbolizer, uint64_t return_address)
{
    GoFunction function;
    if (symbolizer->go && go_table_find(symbolizer->go, return_address, &function))
        return function.start == return_address &&
               g_str_has_prefix(function.name, "runtime.sigreturn");
    return call_frames_shape(symbolizer->frames, return_address).is_signal_frame;
}

/* A compiler may stretch an inlined call over instructions that its line table gives to the caller:
 * clang does so with a prologue's pushes. A library's function would then pass for the user's. */
static void drop_stretched_calls(GArray *frames)
{
    const Frame *innermost = &g_array_index(frames, Frame, 0);
    if (!innermost->own || innermost->function_line || !innermost->file)
        return;
    for (unsigned i = 1; i < frames->len; i++) {
        Frame *caller = &g_array_index(frames, Frame, i);
        if ((caller->own || !caller->inlined) && caller->function_line &&
            g_strcmp0(caller->file, innermost->file) == 0) {
            caller->line = innermost->line;
            g_array_remove_range(frames, 0, i);
            return;
        }
    }
}

static Location *resolve_variable(Symbolizer *symbolizer, uint64_t address)
{
    Frame frame = variables_describe(symbolizer_variables(symbolizer), address);
    frame.own = frame.function && !symbolizer->is_system;
    Location *location = location_new();
    g_array_append_val(location->frames, frame);
    return location;
}

Location *symbolizer_resolve(Symbolizer *symbolizer, uint64_t address, AddressRole role)
{
    if (role == ROLE_DATA)
        return resolve_variable(symbolizer, address);
    load(symbolizer);
    Location *location = location_new();
    if (role == ROLE_LEAF)
        parts_find(symbolizer->parts, function_bounds(symbolizer, address), address, location);

    /* A signal handler returns to the start of its trampoline, where no call came before. */
    bool after_call = role == ROLE_CALLER ? !is_signal_trampoline(symbolizer, address)
                                          : location->part == PART_RETURN;
    uint64_t place = after_call ? address - 1 : address;
    find_frames(symbolizer, place, location);
    drop_stretched_calls(location->frames);
    mark_aliases(symbolizer, place, outermost_frame(location));
    return location;
}

Cursor symbolizer_function_bytes(Symbolizer *symbolizer, uint64_t address, uint64_t *start)
{
    load(symbolizer);
    g_autoptr(Location) location = location_new();
    Range bounds = find_frames(symbolizer, address, location);
    *start = bounds.start;
    return cursor_slice(elf_file_memory(symbolizer->binary, bounds.start), 0,
                        bounds.end - bounds.start);
}

char *symbolizer_function_name(Symbolizer *symbolizer, uint64_t address)
{
    load(symbolizer);
    const Symbol *symbol = symbol_table_find(symbolizer->symbols, address);
    return symbol && symbol->range.start == address ? function_of_symbol(symbol) : NULL;
}

SymbolLevel symbolizer_level(const Symbolizer *symbolizer)
{
    return symbolizer->level;
}

const char *symbolizer_missing_file(const Symbolizer *symbolizer)
{
    return companions_missing(symbolizer->companions);
}
