#include "daemon/stack.h"

typedef struct {
    Stack *stack;
    const RawSample *sample;
    const Binaries *binaries;
} Builder;

/* Where an address lies. `binary` is NULL if nothing is known to be there. */
typedef struct {
    Binary *binary;
    uint64_t file_offset;
} Place;

static bool wait_for(const Builder *builder, Binary *binary)
{
    builder->stack->waits_for = binary;
    return false;
}

static Binary *jit(const Builder *builder)
{
    return process_jit(builder->sample->process, builder->binaries, builder->sample->record->tid);
}

/* A return address may lie just past the mapping of its call. */
static Place locate(const Builder *builder, uint64_t address, bool exact)
{
    const Mapping *mapping = address_space_find(builder->sample->space, address - !exact);
    if (!mapping)
        return (Place){0};
    if (!mapping->binary)
        return (Place){jit(builder), address};
    return (Place){mapping->binary, address - mapping->start + mapping->file_offset};
}

static bool add_entry(const Builder *builder, Place place, uint64_t address, bool exact)
{
    Stack *stack = builder->stack;
    StackEntry entry = {.role = !exact ? ROLE_CALLER : stack->count ? ROLE_INTERRUPTED : ROLE_LEAF};
    if (place.binary) {
        if (!binary_await_description(place.binary))
            return wait_for(builder, place.binary);
        if (binary_is_generated(place.binary))
            place = (Place){jit(builder), address};
        entry.module = binary_module(place.binary);
        entry.address = binary_address(place.binary, place.file_offset);
    }
    stack->entries[stack->count++] = entry;
    return true;
}

static bool add_walked_frames(const Builder *builder)
{
    const SampleRecord *record = builder->sample->record;
    const uint64_t *frame = (const uint64_t *)(record + 1);
    for (size_t i = 0; i < record->kernel_frames; i++, frame++)
        if (!add_entry(builder, (Place){binaries_kernel(builder->binaries), *frame}, *frame,
                       i == 0))
            return false;
    for (size_t i = 0; i < record->user_frames; i++, frame++) {
        uint64_t address = *frame & ~FRAME_IS_EXACT;
        bool exact = *frame & FRAME_IS_EXACT;
        if (!add_entry(builder, locate(builder, address, exact), address, exact))
            return false;
    }
    return true;
}

static bool finish_walk(const Builder *builder, const CopyRecord *copy, KernelTables *tables)
{
    Stack *stack = builder->stack;
    const StackCopy bytes = {copy->stack_address, (const uint8_t *)(copy + 1), copy->stack_bytes};
    UnwindState state = copy->state;
    UnwindResult result = UNWIND_CONTINUE;
    size_t first = builder->sample->record->user_frames;
    for (size_t depth = first; depth < MAX_USER_FRAMES && result == UNWIND_CONTINUE; depth++) {
        Place place = locate(builder, state.ip, state.ip_is_exact);
        if (!place.binary)
            break;
        if (!binary_await_table(place.binary))
            return wait_for(builder, place.binary);

        uint64_t offset = place.file_offset - !state.ip_is_exact;
        if (depth == first && copy->lacks_table && offset == copy->file_offset)
            binary_load_table(place.binary, tables, &copy->file);
        const UnwindTable *table;
        const UnwindRule *rule = binary_rule(place.binary, offset, &table);
        add_entry(builder, place, state.ip, unwind_frame_is_exact(&state, rule));
        result = unwind_table_step(table, rule, &state, &bytes);
    }
    stack->end = result == UNWIND_COMPLETE ? STACK_COMPLETE : STACK_TRUNCATED;
    return true;
}

bool stack_build(Stack *stack, const RawSample *sample, const Binaries *binaries,
                 KernelTables *tables)
{
    const Builder builder = {stack, sample, binaries};
    const SampleRecord *record = sample->record;
    stack->count = 0;
    stack->end = record->end == WALK_COMPLETE        ? STACK_COMPLETE
                 : record->end == WALK_NO_USER_STACK ? STACK_KERNEL_ONLY
                                                     : STACK_TRUNCATED;
    if (!add_walked_frames(&builder))
        return false;

    const uint64_t *frames_end =
        (const uint64_t *)(record + 1) + record->kernel_frames + record->user_frames;
    if (record->end == WALK_COPIED &&
        !finish_walk(&builder, (const CopyRecord *)frames_end, tables))
        return false;
    return stack->count > 0 || add_entry(&builder, (Place){0}, 0, true);
}
