/* Turns a linker's symbol into the name that the source uses. */
#pragma once

#include <stdbool.h>

/* Longer names are cut to this, and end in "...". */
#define NAME_MAX_BYTES 2048

/* The qualified name without parameters, for C++, Rust, Fortran modules and Objective-C methods.
 * NULL if the symbol is none of these. The cost is bounded by NAME_MAX_BYTES. */
char *name_demangle(const char *symbol);

/* As name_demangle(), but any other symbol only loses the suffixes that mark a compiler's clone. */
char *name_of_symbol(const char *symbol);

/* Takes `name`, and gives it back within NAME_MAX_BYTES. */
char *name_cut(char *name);

/* Whether the compiler moved this rarely run code out of its function, which jumps to it. */
bool symbol_is_fragment(const char *symbol);

/* Whether it is the rest of a function, which the function's first lines call. */
bool symbol_is_remainder(const char *symbol);

/* A C++ constructor or destructor comes in variants, and one may leave its work to another with a
 * higher number. 0 for any other symbol, and for NULL. */
int symbol_variant(const char *symbol);

/* Whether it is code that the toolchain adds to start and end a program. */
bool symbol_is_start_up(const char *symbol);
