#include "symbolizer/code/flow_x86_64.h"

#include "symbolizer/names.h"

#include <stdlib.h>

/* How far before its jump a switch may read its table. */
#define TABLE_READ_DISTANCE 8

bool frame_is_empty(FrameShape shape)
{
    return shape.cfa_register == REGISTER_RSP && shape.cfa_offset == 8;
}

static int compare_address(const void *key, const void *element)
{
    uint64_t a = *(const uint64_t *)key;
    uint64_t b = ((const Instruction *)element)->address;
    return (a > b) - (a < b);
}

ssize_t flow_find(const Flow *flow, uint64_t address)
{
    if (flow->count == 0 || !range_contains(flow->range, address))
        return -1;
    const Instruction *found =
        bsearch(&address, flow->instructions, flow->count, sizeof(Instruction), compare_address);
    return found ? found - flow->instructions : -1;
}

static bool mark_target(Flow *flow, uint64_t address)
{
    ssize_t index = flow_find(flow, address);
    if (index >= 0)
        flow->edges[index].is_jumped_to = true;
    return index >= 0;
}

/* A frame that is already built gives a fragment away where no symbol does. */
bool address_is_in_fragment(const Surroundings *surroundings, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(surroundings->symbols, address);
    if (symbol)
        return symbol_is_fragment(symbol->name);
    Range function = call_frames_function(surroundings->frames, address);
    FrameShape shape = call_frames_shape(surroundings->frames, function.start);
    return shape.known && !frame_is_empty(shape);
}

static void mark_jumps_back(Flow *flow, const Surroundings *surroundings, Range fragment)
{
    g_autoptr(GArray) code = decoder_read(surroundings->decoder, fragment);
    for (size_t i = 0; i < code->len; i++)
        if (instruction_is_direct_jump(&g_array_index(code, Instruction, i)))
            mark_target(flow, g_array_index(code, Instruction, i).target.number);
}

/* A table has no stated end: it lasts while its entries lead to instructions of the function, or
 * into its fragment. Entries of 4 bytes count from the table, and those of 8 are addresses. */
static bool mark_table(Flow *flow, const Surroundings *surroundings, uint64_t table, size_t width,
                       Range fragment)
{
    Cursor entries = elf_file_memory(surroundings->binary, table);
    bool found = false;
    while (cursor_left(&entries) >= width) {
        uint64_t entry = cursor_unsigned(&entries, width);
        uint64_t target = width == 4 ? table + (int32_t)entry : entry;
        if (target != flow->range.start && mark_target(flow, target))
            found = true;
        else if (!range_contains(fragment, target))
            break;
    }
    return found;
}

static bool mark_tables(Flow *flow, const Surroundings *surroundings, Range fragment)
{
    bool found = false;
    for (size_t i = 0; i < flow->count; i++) {
        const Instruction *instruction = &flow->instructions[i];
        Operand place =
            instruction->operation == OPERATION_JUMP ? instruction->target : instruction->source;
        if (place.kind != OPERAND_MEMORY)
            continue;
        bool is_relative =
            instruction->operation == OPERATION_ADDRESS && place.base == REGISTER_RIP;
        if (is_relative)
            found |= mark_table(flow, surroundings, place.number, 4, fragment);
        if (is_relative || (place.base == REGISTER_NONE && place.scale == 8))
            found |= mark_table(flow, surroundings, place.number, 8, fragment);
    }
    return found;
}

static bool reads_a_table(const Flow *flow, size_t jump)
{
    for (size_t back = 0; back <= MIN(jump, TABLE_READ_DISTANCE); back++) {
        const Instruction *instruction = &flow->instructions[jump - back];
        if (back > 0 && !instruction_falls_through(instruction))
            break;
        if (instruction->target.scale >= 4 || instruction->source.scale >= 4)
            return true;
    }
    return false;
}

static bool is_tail_call(const Flow *flow, const Surroundings *surroundings, size_t index,
                         bool has_tables)
{
    const Instruction *jump = &flow->instructions[index];
    bool is_direct = instruction_is_direct_jump(jump);
    uint64_t target = jump->target.number;
    if (is_direct ? range_contains(flow->range, target) : has_tables && reads_a_table(flow, index))
        return false;
    FrameShape shape = call_frames_shape(surroundings->frames, jump->address);
    if (shape.known && !frame_is_empty(shape))
        return false;
    if (!is_direct)
        return true;
    const Symbol *callee = symbol_table_find(surroundings->symbols, target);
    if (callee)
        return callee->range.start == target && !symbol_is_fragment(callee->name);
    Range function = call_frames_function(surroundings->frames, target);
    return !function.end || function.start == target;
}

static void trace(Flow *flow, const Surroundings *surroundings)
{
    Range fragment = {0};
    bool jumps_indirectly = false;
    for (size_t i = 0; i < flow->count; i++) {
        const Instruction *instruction = &flow->instructions[i];
        uint64_t target = instruction->target.number;
        flow->makes_calls |= instruction->operation == OPERATION_CALL;
        if (!instruction_is_direct_jump(instruction))
            jumps_indirectly |= instruction->operation == OPERATION_JUMP;
        else if (!mark_target(flow, target) && !fragment.end &&
                 (flow->is_fragment || address_is_in_fragment(surroundings, target)))
            fragment = call_frames_function(surroundings->frames, target);
    }
    mark_jumps_back(flow, surroundings, fragment);
    bool has_tables = jumps_indirectly && mark_tables(flow, surroundings, fragment);

    for (size_t i = 0; i < flow->count; i++) {
        Operation operation = flow->instructions[i].operation;
        flow->edges[i].is_exit = operation == OPERATION_RETURN ||
                                 ((operation == OPERATION_JUMP || operation == OPERATION_BRANCH) &&
                                  is_tail_call(flow, surroundings, i, has_tables));
    }
}

Flow *flow_new(const Surroundings *surroundings, Range range)
{
    g_autoptr(GArray) code = decoder_read(surroundings->decoder, range);
    Flow *flow = g_new0(Flow, 1);
    flow->range = range;
    flow->is_fragment = address_is_in_fragment(surroundings, range.start);
    flow->instructions = g_array_steal(code, &flow->count);
    flow->edges = g_new0(Edges, flow->count);
    trace(flow, surroundings);
    return flow;
}

void flow_free(Flow *flow)
{
    g_free(flow->instructions);
    g_free(flow->edges);
    g_free(flow);
}
