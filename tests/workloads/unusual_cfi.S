/* Functions whose call frame information is right, but unlike any compiler's. */
#define FUNCTION(name) .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

    .text
FUNCTION(leaf)
#ifdef WRONG_CFI
    push %rax
    pop %rax
#endif
    ret
END(leaf)

/* As vfork does. */
FUNCTION(return_address_in_register)
    pop %rdi
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rdi
    nop
    push %rdi
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rip, -8
    ret
END(return_address_in_register)

/* As OpenSSL does: the old rsp is kept in the new, aligned frame. */
FUNCTION(stack_pointer_in_memory)
    mov %rsp, %rax
    .cfi_def_cfa_register %rax
    push %rbp
    .cfi_offset %rbp, -16
    sub $100, %rsp
    and $-64, %rsp
    mov %rax, 24(%rsp)
    .cfi_escape 0x0f, 5, 0x77, 24, 0x06, 0x23, 8 /* CFA = *(rsp + 24) + 8 */
    xor %ebp, %ebp
    call leaf
    mov 24(%rsp), %rsi
    .cfi_def_cfa %rsi, 8
    mov -8(%rsi), %rbp
    .cfi_restore %rbp
    mov %rsi, %rsp
    .cfi_def_cfa_register %rsp
    ret
END(stack_pointer_in_memory)

FUNCTION(far_slot_and_moved_register)
    sub $4104, %rsp
    .cfi_adjust_cfa_offset 4104
    mov %rbx, (%rsp)
    .cfi_rel_offset %rbx, 0
    mov %rbp, %rbx
    .cfi_register %rbp, %rbx
    xor %ebp, %ebp
    call stack_pointer_in_memory
    mov %rbx, %rbp
    .cfi_same_value %rbp
    mov (%rsp), %rbx
    .cfi_restore %rbx
    add $4104, %rsp
    .cfi_adjust_cfa_offset -4104
    ret
END(far_slot_and_moved_register)

FUNCTION(computed_frame)
    push %r12
    .cfi_adjust_cfa_offset 8
    .cfi_offset %r12, -16
    .cfi_remember_state
    mov $6, %r12d
    not %rbp
    .cfi_escape 0x16, 6, 3, 0x76, 0, 0x20 /* the caller's rbp is ~rbp */
    sub $48, %rsp
    .cfi_escape 0x0f, 7, 0x77, 16, 0x7c, 0, 0x33, 0x24, 0x22 /* CFA = rsp + 16 + (r12 << 3) */
    call far_slot_and_moved_register
    not %rbp
    .cfi_restore %rbp
    add $48, %rsp
    .cfi_restore_state
    pop %r12
    .cfi_adjust_cfa_offset -8
    .cfi_restore %r12
    ret
END(computed_frame)

    .globl main
FUNCTION(main)
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    call return_address_in_register
    call computed_frame
    xor %eax, %eax
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
END(main)

    .section .note.GNU-stack, "", @progbits
