/* What .eh_frame says about code: where functions start and end, even in a stripped file, and the
 * shape of the stack frame at each instruction. Function bounds are read on first use.
 */
#pragma once

#include "symbolizer/elf_file.h"
#include "symbolizer/range_map.h"

/* Registers have their DWARF numbers. The CFA is the stack pointer from before the call. */
typedef struct {
    bool known;
    bool is_signal_frame;
    int cfa_register; /* -1 if the CFA is computed */
    int64_t cfa_offset;
} FrameShape;

typedef struct CallFrames CallFrames;

/* `binary` must outlive the result. */
CallFrames *call_frames_new(ElfFile *binary);
void call_frames_free(CallFrames *frames);

/* Empty if no FDE covers the address. */
Range call_frames_function(CallFrames *frames, uint64_t address);

/* These two are cheapest in rising order of address. */
FrameShape call_frames_shape(CallFrames *frames, uint64_t address);
/* Whether the caller's value of the register is on the stack. If so, *offset is its place from the
 * CFA, or 0 if that is computed. */
bool call_frames_is_saved(CallFrames *frames, uint64_t address, int number, int64_t *offset);
