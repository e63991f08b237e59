/* A tiny program with a function table as Go 1.20 writes it, or Go 1.18 with -DGO_1_18. A real one
 * is too large to fuzz, and Debian 12's Go writes only the older layout.
 *
 * main.caller starts at line 10 of /src/main.go. Its call is at line 21, in main.helper, which
 * starts at line 20 and is inlined at line 12.
 */
#ifdef GO_1_18
#define SINCE_1_20(...)
#define MAGIC 0xfffffff0
#else
#define SINCE_1_20(...) __VA_ARGS__
#define MAGIC 0xfffffff1
#endif

    .text
    .globl _start
_start:
    sub $24, %rsp
    mov %rbp, 16(%rsp)
    lea 16(%rsp), %rbp
    call 1f
    mov 16(%rsp), %rbp
    add $24, %rsp
    ret
1:  mov %rax, %rsp
    call *%rdx
    ret
2:

    .section .gopclntab, "a"
    .balign 8
header:
    .long MAGIC
    .byte 0, 0, 1, 8
    .quad 2, 1, _start
    .quad names - header, units - header, files - header, values - header, functions - header
names:
    .byte 0
caller_name: .string "main.caller"
helper_name: .string "main.helper"
switch_name: .string "runtime.systemstack"
units: .long 0
files: .string "/src/main.go"

/* Pairs of a change in value, from -1, and a number of bytes. */
#define UP(change) (2 * change)
#define DOWN(change) (2 * change - 1)
values:
    .byte 0
caller_sizes: .byte UP(1), 4, UP(24), 24, DOWN(24), 1, 0
caller_files: .byte UP(1), 29, 0
caller_lines: .byte UP(11), 9, UP(2), 5, UP(9), 5, DOWN(8), 10, 0
caller_inlines: .byte 0, 14, UP(1), 5, DOWN(1), 10, 0
switch_sizes: .byte UP(1), 6, 0

    .balign 8
functions:
    .long 0, caller - functions, 1b - _start, switch - functions, 2b - _start, 0
caller:
    .long 0, caller_name - names, 0, 0
    .long caller_sizes - values, caller_files - values, caller_lines - values, 3, 0
    SINCE_1_20(.long 10)
    .byte 0, 0, 0, 4
    .long 0, 0, caller_inlines - values
    .long -1, -1, -1, 0
switch:
    .long 1b - _start, switch_name - names, 0, 0, switch_sizes - values, 0, 0, 0, 0
    SINCE_1_20(.long 0)
    .byte 0, 2, 0, 0
inline_tree:
#ifdef GO_1_18
    .long 0xffff, 0, 12, helper_name - names, 9
#else
    .long 0, helper_name - names, 9, 20
#endif

    .data
    .balign 8
module:
    .quad header, names
    .fill 20, 8
    .quad _start
    .fill 15, 8
    SINCE_1_20(.fill 2, 8)
    .quad inline_tree

    .section .note.GNU-stack, "", @progbits
