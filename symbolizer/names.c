#include "symbolizer/names.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

/* The C++ demangler takes about 250 bytes of stack for each byte of its input. */
#define MANGLED_MAX_BYTES 8192
#define ELLIPSIS "..."

typedef int Demangler(const char *symbol, int options, demangle_callbackref append, void *output);

typedef struct {
    GString *text;
    jmp_buf full;
} Output;

char *name_cut(char *name)
{
    if (strlen(name) > NAME_MAX_BYTES)
        memcpy(name + NAME_MAX_BYTES - strlen(ELLIPSIS), ELLIPSIS, sizeof ELLIPSIS);
    return name;
}

/* A short symbol can stand for gigabytes of text, and a jump is the only way to stop the
 * demanglers. Their callback forms keep their state on the stack. */
static void append(const char *text, size_t length, void *pointer)
{
    Output *output = pointer;
    g_string_append_len(output->text, text, length);
    if (output->text->len > NAME_MAX_BYTES)
        longjmp(output->full, 1);
}

static bool run_demangler(Demangler *demangler, const char *symbol, int options, GString *text)
{
    Output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.full))
        return true;
    return demangler(symbol, options, append, &output);
}

static void remove_abi_tags(GString *text)
{
    const char *tag;
    const char *end;
    while ((tag = strstr(text->str, "[abi:")) && (end = strchr(tag, ']')))
        g_string_erase(text, tag - text->str, end + 1 - tag);
}

static char *demangle_cxx_or_rust(const char *symbol)
{
    if (strlen(symbol) > MANGLED_MAX_BYTES)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    /* Rust's older scheme is also valid C++, so it goes first. */
    if (!run_demangler(rust_demangle_callback, symbol, DMGL_NO_OPTS, text) &&
        !run_demangler(cplus_demangle_v3_callback, symbol, DMGL_NO_RECURSE_LIMIT, text))
        return NULL;
    name_cut(text->str);
    g_string_truncate(text, strlen(text->str));
    remove_abi_tags(text);
    return g_strdup(text->str);
}

/* gfortran writes __module_MOD_procedure. */
static char *demangle_fortran(const char *symbol)
{
    const char *marker = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!marker)
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(marker - symbol - 2), symbol + 2,
                           marker + strlen("_MOD_"));
}

/* The GNU runtime writes _i_Class_Category_selector_, with _c_ for a class's own methods. */
static char *demangle_objective_c(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_i_") && !g_str_has_prefix(symbol, "_c_"))
        return NULL;
    g_auto(GStrv) words = g_strsplit(symbol + strlen("_i_"), "_", 3);
    if (g_strv_length(words) != 3 || !g_ascii_isupper(*words[0]) || !*words[2])
        return NULL;
    if (g_str_has_suffix(words[2], "_"))
        g_strdelimit(words[2] + strspn(words[2], "_"), "_", ':');
    char kind = symbol[1] == 'i' ? '-' : '+';
    if (*words[1])
        return g_strdup_printf("%c[%s(%s) %s]", kind, words[0], words[1], words[2]);
    return g_strdup_printf("%c[%s %s]", kind, words[0], words[2]);
}

/* Where the suffix starts as a whole part of the symbol, or NULL. One that ends in a dot must be
 * followed by a number, since Go's own names have dots too. */
static const char *find_suffix(const char *symbol, const char *suffix)
{
    size_t length = strlen(suffix);
    bool is_numbered = suffix[length - 1] == '.';
    for (const char *at = symbol; (at = strstr(at, suffix)); at++) {
        char next = at[length];
        if (at > symbol && (is_numbered ? g_ascii_isdigit(next) : next == '\0' || next == '.'))
            return at;
    }
    return NULL;
}

static char *without_clone_suffixes(const char *symbol)
{
    static const char *const suffixes[] = {
        ".cold",      ".localalias", ".part.",   ".isra.",        ".constprop.",
        ".lto_priv.", ".llvm.",      ".__uniq.", ".specialized.",
    };
    char *name = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && strchr(name, '.'); i++) {
        const char *suffix = find_suffix(name, suffixes[i]);
        if (suffix)
            name[suffix - name] = '\0';
    }
    return name;
}

char *name_demangle(const char *symbol)
{
    if (symbol[0] != '_')
        return NULL;
    g_autofree char *plain = without_clone_suffixes(symbol);
    char *name = demangle_cxx_or_rust(plain);
    if (!name)
        name = demangle_fortran(plain);
    if (!name)
        name = demangle_objective_c(plain);
    return name ? name_cut(name) : NULL;
}

char *name_of_symbol(const char *symbol)
{
    char *name = name_demangle(symbol);
    return name ? name : name_cut(without_clone_suffixes(symbol));
}

bool symbol_is_fragment(const char *symbol)
{
    return find_suffix(symbol, ".cold") != NULL;
}

bool symbol_is_remainder(const char *symbol)
{
    return find_suffix(symbol, ".part.") != NULL;
}

int symbol_variant(const char *symbol)
{
    if (!symbol || !g_str_has_prefix(symbol, "_ZN") || strlen(symbol) > MANGLED_MAX_BYTES)
        return 0;
    g_autofree char *plain = without_clone_suffixes(symbol);
    return (int)is_gnu_v3_mangled_ctor(plain) ?: (int)is_gnu_v3_mangled_dtor(plain);
}

bool symbol_is_start_up(const char *symbol)
{
    static const char *const symbols[] = {
        "_start",
        "_init",
        "_fini",
        "_dl_relocate_static_pie",
        "__do_global_dtors_aux",
        "__libc_csu_init",
        "__libc_csu_fini",
        "__libc_start_call_main",
        "__libc_start_main",
        "deregister_tm_clones",
        "frame_dummy",
        "register_tm_clones",
        NULL,
    };
    return g_strv_contains(symbols, symbol);
}
