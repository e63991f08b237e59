/* Turns a binary's call frame information into an unwind table. */
#pragma once

#include <glib.h>
#include <libelf.h>

/* The bytes that unwind_table_new() reads. Every offset of the file gets a rule, RULE_NONE where
 * there is no code. Fails only for a file that is not x86-64 ELF, or is past a limit. */
GBytes *unwind_table_build(Elf *elf, GError **error);
