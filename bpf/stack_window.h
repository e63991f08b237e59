/* Reads the current thread's stack. A read of user memory costs about as much as copying a
 * kilobyte, so it is done by the block. */
#pragma once

#include "bpf/kernel.h"

#include <stdbool.h>

enum {
    WINDOW_BYTES = 1024,
    /* A frame's saved registers lie below its return address, and are read after it. */
    WINDOW_LEAD_BYTES = 64,
};

typedef struct StackWindow {
    __u64 address;
    __u64 size_bytes;
    __u64 words[WINDOW_BYTES / 8];
} StackWindow;

/* A read fails as a whole, so the window ends with the page. */
__noinline int move_window(StackWindow *window, __u64 address)
{
    if (!window)
        return false;
    __u64 in_page = address % PAGE_BYTES;
    __u64 lead = in_page < WINDOW_LEAD_BYTES ? in_page & ~7UL : WINDOW_LEAD_BYTES;
    __u64 size = address % 8 ? lead + 8 : lead + PAGE_BYTES - in_page;
    barrier_var(size);
    if (size > WINDOW_BYTES)
        size = WINDOW_BYTES;
    window->address = address - lead;
    bool failed = bpf_probe_read_user(window->words, size, (void *)window->address);
    window->size_bytes = failed ? 0 : size;
    return !failed;
}

#define UNWIND_MEMORY StackWindow
#include "bpf/unwind_x86_64.h"

UNWIND_INLINE bool unwind_read(StackWindow *memory, __u64 address, __u64 *value)
{
    __u64 offset = address - memory->address;
    if ((offset >= memory->size_bytes || offset % 8) && !move_window(memory, address))
        return false;
    __u64 index = (address - memory->address) / 8;
    barrier_var(index); /* keeps the mask below whole, for the verifier */
    *value = memory->words[index % (WINDOW_BYTES / 8)];
    return true;
}
