#include "symbolizer/code/parts.h"

#include "symbolizer/code/flow_x86_64.h"
#include "symbolizer/code/unoptimized_x86_64.h"

#define WORD_BYTES 8
#define CALL_ALIGNMENT 16
#define PROBE_INTERVAL 4096
#define CANARY_OFFSET 0x28
/* How far the scheduler may spread the instructions that set or check the canary. */
#define CANARY_DISTANCE 16
/* In a stored byte, beside the InstructionPart. */
#define FOLLOWS_BODY 0x80
#define UNOPTIMIZED 0x40

struct Parts {
    Surroundings surroundings;
    GHashTable *functions; /* a start address to GByteArray, with a byte for each byte of code */
};

/* One pass over a function in order of address. The CFI tells where a block starts without a frame,
 * which is how shrink-wrapped prologues are found. */
typedef struct {
    const Flow *flow;
    CallFrames *frames;
    InstructionPart *parts;
    bool building;          /* the frame may still grow */
    bool reserved;          /* the space for locals is complete */
    bool probing;           /* within the loop that touches each page of a large frame */
    int64_t depth_bytes;    /* of the frame so far, with the return address */
    int64_t argument_bytes; /* pushed for a call, and not yet released */
} Scan;

Parts *parts_new(ElfFile *binary, SymbolTable *symbols, CallFrames *frames)
{
    Parts *parts = g_new0(Parts, 1);
    parts->surroundings = (Surroundings){binary, decoder_new(binary), symbols, frames};
    parts->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
    return parts;
}

void parts_free(Parts *parts)
{
    g_hash_table_unref(parts->functions);
    decoder_free(parts->surroundings.decoder);
    g_free(parts);
}

static bool is_callee_saved(Operand operand)
{
    return operand.kind == OPERAND_REGISTER && operand.bytes == WORD_BYTES &&
           (operand.base == REGISTER_RBX || operand.base == REGISTER_RBP ||
            (operand.base >= REGISTER_R12 && operand.base <= REGISTER_R15));
}

static bool is_stack_slot(Operand operand)
{
    return operand.kind == OPERAND_MEMORY && operand.scale == 0 &&
           (operand.base == REGISTER_RSP || operand.base == REGISTER_RBP);
}

/* How many bytes the instruction adds to the stack, if that is a constant. */
static int64_t growth_bytes(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    Operand source = instruction->source;
    if (operation == OPERATION_PUSH || operation == OPERATION_POP)
        return operation == OPERATION_PUSH ? WORD_BYTES : -WORD_BYTES;
    if (!operand_is_register(instruction->target, REGISTER_RSP))
        return 0;
    if (operation == OPERATION_SUBTRACT && source.kind == OPERAND_IMMEDIATE)
        return source.number;
    if ((operation == OPERATION_ADD && source.kind == OPERAND_IMMEDIATE) ||
        (operation == OPERATION_ADDRESS && source.base == REGISTER_RSP && source.scale == 0))
        return -source.number;
    return 0;
}

/* Whether it stores a register that still holds the caller's value. */
static bool saves_register(const Scan *scan, const Instruction *instruction)
{
    bool pushes = instruction->operation == OPERATION_PUSH;
    bool moves = instruction->operation == OPERATION_MOVE && is_stack_slot(instruction->target);
    Operand saved = pushes ? instruction->target : instruction->source;
    if (!(pushes || moves) || !is_callee_saved(saved))
        return false;
    if (!call_frames_shape(scan->frames, instruction->address).known)
        return scan->building;
    int64_t offset;
    return !call_frames_is_saved(scan->frames, instruction->address, saved.base, &offset);
}

static bool restores_register(const Scan *scan, const Instruction *instruction)
{
    Operand slot = instruction->source;
    int64_t offset;
    if (instruction->operation != OPERATION_MOVE || !is_callee_saved(instruction->target) ||
        !is_stack_slot(slot) ||
        !call_frames_is_saved(scan->frames, instruction->address, instruction->target.base,
                              &offset))
        return false;
    FrameShape shape = call_frames_shape(scan->frames, instruction->address);
    return slot.base == shape.cfa_register && slot.number - offset == shape.cfa_offset;
}

/* Setting a frame or base pointer, and aligning the stack. */
static bool anchors_frame(const Scan *scan, size_t index)
{
    const Instruction *instruction = &scan->flow->instructions[index];
    Operation operation = instruction->operation;
    if (operation == OPERATION_AND)
        return operand_is_register(instruction->target, REGISTER_RSP);
    if ((operation != OPERATION_MOVE && operation != OPERATION_ADDRESS) ||
        instruction->target.kind != OPERAND_REGISTER || instruction->source.base != REGISTER_RSP)
        return false;
    uint64_t next = instruction->address + instruction->length;
    return call_frames_shape(scan->frames, next).cfa_register == instruction->target.base;
}

/* -fstack-clash-protection touches each page as it reserves it, in a loop if there are many. */
static bool probes_stack(Scan *scan, size_t index)
{
    const Instruction *instruction = &scan->flow->instructions[index];
    Operand target = instruction->target;
    Operand source = instruction->source;
    if (scan->probing) {
        scan->probing = instruction->operation != OPERATION_BRANCH;
        return true;
    }
    if (operand_is_register(target, REGISTER_R11) && source.base == REGISTER_RSP &&
        (source.kind == OPERAND_REGISTER ||
         (instruction->operation == OPERATION_ADDRESS && source.number <= -PROBE_INTERVAL))) {
        for (size_t i = index + 1; i < MIN(index + 4, scan->flow->count); i++)
            scan->probing |= growth_bytes(&scan->flow->instructions[i]) == PROBE_INTERVAL;
        return scan->probing;
    }
    return index > 0 && growth_bytes(instruction - 1) == PROBE_INTERVAL &&
           target.kind == OPERAND_MEMORY && target.base == REGISTER_RSP &&
           source.kind == OPERAND_IMMEDIATE && source.number == 0;
}

/* Whether growth while the frame is being built is for locals, and not for a call's arguments. */
static bool reserves_locals(Scan *scan, const Instruction *instruction, int64_t growth)
{
    /* To realign its stack, gcc copies the return address and saves the pointer to the old frame.
     */
    int anchor = call_frames_shape(scan->frames, instruction->address).cfa_register;
    bool pushes = instruction->operation == OPERATION_PUSH;
    if (pushes && anchor > REGISTER_RSP && instruction->target.base == anchor)
        return true;

    bool is_aligned = scan->depth_bytes % CALL_ALIGNMENT == 0;
    if (scan->reserved || (pushes && instruction->target.kind != OPERAND_REGISTER) ||
        (growth == WORD_BYTES && is_aligned && scan->flow->makes_calls))
        return false;
    scan->reserved = !pushes && growth != PROBE_INTERVAL;
    return true;
}

static bool releases_stack(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    return growth_bytes(instruction) < 0 || operation == OPERATION_LEAVE ||
           ((operation == OPERATION_MOVE || operation == OPERATION_ADDRESS) &&
            operand_is_register(instruction->target, REGISTER_RSP));
}

/* Whether control goes from here out of the function with no call and no choice on the way. */
static bool leads_to_exit(const Flow *flow, size_t index)
{
    for (size_t steps = 0; index < flow->count && steps < 256; steps++) {
        const Instruction *instruction = &flow->instructions[index];
        if (flow->edges[index].is_exit)
            return true;
        if (instruction->operation == OPERATION_JUMP && instruction_is_direct_jump(instruction))
            index = flow_find(flow, instruction->target.number);
        else if (instruction->operation == OPERATION_CALL ||
                 instruction->operation == OPERATION_BRANCH || growth_bytes(instruction) > 0 ||
                 !instruction_falls_through(instruction))
            return false;
        else
            index++;
    }
    return false;
}

static bool undoes_frame(Scan *scan, size_t index)
{
    const Instruction *instruction = &scan->flow->instructions[index];
    if (!releases_stack(instruction))
        return restores_register(scan, instruction);
    int64_t released = -growth_bytes(instruction);
    if (released > 0 && released <= scan->argument_bytes) {
        scan->argument_bytes -= released;
        return false;
    }
    scan->argument_bytes = 0;
    return (instruction->operation == OPERATION_POP && is_callee_saved(instruction->target)) ||
           leads_to_exit(scan->flow, index);
}

static InstructionPart classify(Scan *scan, size_t index)
{
    const Instruction *instruction = &scan->flow->instructions[index];
    int64_t growth = growth_bytes(instruction);
    if (scan->flow->edges[index].is_exit)
        return PART_EPILOGUE;
    if (scan->building && (probes_stack(scan, index) || anchors_frame(scan, index))) {
        if (instruction->operation == OPERATION_AND)
            scan->depth_bytes = 0;
        return PART_PROLOGUE;
    }
    if (saves_register(scan, instruction) ||
        (growth > 0 && scan->building && reserves_locals(scan, instruction, growth))) {
        scan->depth_bytes += growth;
        return PART_PROLOGUE;
    }
    if (growth > 0) {
        scan->argument_bytes += growth;
        scan->building = false;
        return PART_BODY;
    }
    return undoes_frame(scan, index) ? PART_EPILOGUE : PART_BODY;
}

static void start_block(Scan *scan, bool without_frame)
{
    scan->building = without_frame;
    scan->reserved = false;
    scan->depth_bytes = WORD_BYTES;
    scan->argument_bytes = 0;
}

static void mark_frame(Scan *scan)
{
    const Flow *flow = scan->flow;
    for (size_t i = 0; i < flow->count; i++) {
        const Instruction *instruction = &flow->instructions[i];
        if (i == 0 && !flow->is_fragment)
            start_block(scan, true);
        else if (i == 0 || !instruction_falls_through(instruction - 1) ||
                 (flow->edges[i].is_jumped_to && scan->depth_bytes > WORD_BYTES && !scan->probing))
            start_block(scan,
                        frame_is_empty(call_frames_shape(scan->frames, instruction->address)));
        scan->parts[i] = classify(scan, i);

        bool leaves_block =
            instruction->operation == OPERATION_CALL || instruction->operation == OPERATION_BRANCH;
        if (leaves_block && scan->parts[i] == PART_BODY && scan->depth_bytes != WORD_BYTES)
            scan->building = false;
    }
}

static bool mentions(const Instruction *instruction, int number)
{
    return operand_is_register(instruction->target, number) ||
           operand_is_register(instruction->source, number);
}

/* The nearest instruction in that direction that uses the register, or -1. */
static ssize_t find_use(const Flow *flow, size_t from, int direction, int number)
{
    for (size_t i = from + direction, steps = 0; i < flow->count && steps < CANARY_DISTANCE;
         i += direction, steps++)
        if (mentions(&flow->instructions[i], number))
            return i;
    return -1;
}

/* From the comparison: the load of the frame's copy before it, and the branch after it. */
static void mark_canary_check(Scan *scan, size_t comparison)
{
    const Flow *flow = scan->flow;
    const Operand sides[] = {flow->instructions[comparison].target,
                             flow->instructions[comparison].source};
    scan->parts[comparison] = PART_EPILOGUE;
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        ssize_t load =
            sides[i].kind == OPERAND_REGISTER ? find_use(flow, comparison, -1, sides[i].base) : -1;
        if (load >= 0 && flow->instructions[load].operation == OPERATION_MOVE)
            scan->parts[load] = PART_EPILOGUE;
    }
    for (size_t i = comparison + 1; i < MIN(comparison + CANARY_DISTANCE, flow->count); i++) {
        if (flow->instructions[i].operation == OPERATION_BRANCH) {
            scan->parts[i] = PART_EPILOGUE;
            break;
        }
    }
}

/* After the store, gcc clears the register so that the canary does not leak. */
static void mark_canary_store(Scan *scan, size_t load, size_t store)
{
    const Instruction *code = scan->flow->instructions;
    int number = code[load].target.base;
    scan->parts[load] = scan->parts[store] = PART_PROLOGUE;
    size_t next = store + 1;
    if (next < scan->flow->count && code[next].operation == OPERATION_XOR &&
        operand_is_register(code[next].target, number) &&
        operand_is_register(code[next].source, number))
        scan->parts[next] = PART_PROLOGUE;
}

static void mark_canary(Scan *scan)
{
    const Instruction *code = scan->flow->instructions;
    for (size_t i = 0; i < scan->flow->count; i++) {
        if (code[i].source.kind != OPERAND_THREAD_LOCAL || code[i].source.number != CANARY_OFFSET)
            continue;
        ssize_t use = code[i].operation == OPERATION_MOVE
                          ? find_use(scan->flow, i, 1, code[i].target.base)
                          : (ssize_t)i;
        if (use >= 0 && code[use].operation == OPERATION_MOVE)
            mark_canary_store(scan, i, use);
        else if (use >= 0)
            mark_canary_check(scan, use);
    }
}

/* A function's first instruction is prologue, as its samples are the call's. Those on the next one
 * are its own, and it may be a slow load. */
static void store_parts(const Scan *scan, uint8_t *bytes)
{
    const Flow *flow = scan->flow;
    for (size_t i = 0; i < flow->count; i++) {
        const Instruction *instruction = &flow->instructions[i];
        bool after_call = i > 0 && instruction[-1].operation == OPERATION_CALL;
        InstructionPart part = i == 0 && !flow->is_fragment ? PART_PROLOGUE : scan->parts[i];
        bytes[instruction->address - flow->range.start] =
            after_call && !flow->edges[i].is_jumped_to ? PART_RETURN : part;
    }
    for (size_t i = 0; i < flow->count; i++) {
        const Instruction *instruction = &flow->instructions[i];
        if (scan->parts[i] != PART_BODY || instruction->operation == OPERATION_CALL ||
            (i == 0 && instruction->operation == OPERATION_LANDING) ||
            (instruction->operation == OPERATION_PADDING &&
             (i == 0 || !instruction_falls_through(instruction - 1))))
            continue;
        const uint64_t successors[] = {
            instruction_falls_through(instruction) ? instruction->address + instruction->length : 0,
            instruction_is_direct_jump(instruction) ? instruction->target.number : 0,
        };
        for (size_t j = 0; j < G_N_ELEMENTS(successors); j++) {
            if (!range_contains(flow->range, successors[j]))
                continue;
            uint8_t *next = &bytes[successors[j] - flow->range.start];
            if (*next == PART_PROLOGUE || *next == PART_EPILOGUE)
                *next |= FOLLOWS_BODY;
        }
    }
}

static GByteArray *analyze(const Parts *parts, Range function)
{
    g_autoptr(Flow) flow = flow_new(&parts->surroundings, function);
    g_autofree InstructionPart *found = g_new0(InstructionPart, flow->count);
    Scan scan = {.flow = flow, .frames = parts->surroundings.frames, .parts = found};
    mark_frame(&scan);
    mark_canary(&scan);

    size_t size = function.end - function.start;
    GByteArray *bytes = g_byte_array_new_take(g_malloc0(size), size);
    store_parts(&scan, bytes->data);
    if (flow_is_unoptimized(flow))
        for (size_t i = 0; i < flow->count; i++)
            bytes->data[flow->instructions[i].address - function.start] |= UNOPTIMIZED;
    return bytes;
}

void parts_find(Parts *parts, Range function, uint64_t address, Location *location)
{
    if (!range_contains(function, address) || function.end - function.start > FUNCTION_MAX_BYTES)
        return;
    GByteArray *bytes = g_hash_table_lookup(parts->functions, GSIZE_TO_POINTER(function.start));
    uint64_t offset = address - function.start;
    if (!bytes || offset >= bytes->len) {
        bytes = analyze(parts, function);
        g_hash_table_insert(parts->functions, GSIZE_TO_POINTER(function.start), bytes);
    }
    location->part = bytes->data[offset] & ~(FOLLOWS_BODY | UNOPTIMIZED);
    location->unoptimized = bytes->data[offset] & UNOPTIMIZED;
    location->follows_body = bytes->data[offset] & FOLLOWS_BODY;
}
