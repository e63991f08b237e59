#include "symbolizer/places/graph.h"

#include "common/error.h"
#include "symbolizer/code/flow_x86_64.h"
#include "symbolizer/places/step_x86_64.h"

enum {
    MAX_PIECES = 64,
    /* How far before its jump a switch may read its table. */
    TABLE_READ_STEPS = 8,
};

typedef struct {
    const Contents *contents;
    Surroundings surroundings;
    Graph *graph;
    GArray *pieces;     /* of Range */
    GArray *code;       /* of Instruction, one for each step */
    GHashTable *tables; /* each address that might be a table's, which ends the table before */
} Builder;

static Surroundings surroundings_of(const Contents *contents, Decoder *decoder)
{
    return (Surroundings){contents->binary, decoder, contents->symbols, contents->frames};
}

uint64_t graph_entry_among(const Contents *contents, const GArray *described)
{
    const Surroundings surroundings = surroundings_of(contents, NULL);
    for (size_t i = 0; described->len > 1 && i < described->len; i++)
        if (!address_is_in_fragment(&surroundings, g_array_index(described, Range, i).start))
            return g_array_index(described, Range, i).start;
    return g_array_index(described, Range, 0).start;
}

static Range bounds_of(const Contents *contents, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(contents->symbols, address);
    GoFunction go;
    if (symbol)
        return symbol->range;
    if (contents->go && go_table_find(contents->go, address, &go))
        return (Range){go.start, go.end};
    return call_frames_function(contents->frames, address);
}

static bool holds(const Builder *builder, uint64_t address)
{
    for (size_t i = 0; i < builder->pieces->len; i++)
        if (range_contains(g_array_index(builder->pieces, Range, i), address))
            return true;
    return false;
}

static void add_piece(Builder *builder, Range piece)
{
    if (piece.start >= piece.end || holds(builder, piece.start) || holds(builder, piece.end - 1))
        return;
    if (builder->pieces->len < MAX_PIECES)
        g_array_append_val(builder->pieces, piece);
    else
        builder->graph->is_complete = false;
}

static int compare_instructions(const void *left, const void *right)
{
    uint64_t a = ((const Instruction *)left)->address, b = ((const Instruction *)right)->address;
    return (a > b) - (a < b);
}

static void decode(Builder *builder)
{
    for (size_t i = 0; i < builder->pieces->len; i++) {
        Range piece = g_array_index(builder->pieces, Range, i);
        g_autoptr(GArray) code = decoder_read(builder->surroundings.decoder, piece);
        uint64_t end = piece.start;
        for (size_t j = 0; j < code->len; j++) {
            const Instruction *instruction = &g_array_index(code, Instruction, j);
            uint64_t target = instruction->target.number;
            end += instruction->length;
            if (instruction_is_direct_jump(instruction) && !holds(builder, target) &&
                address_is_in_fragment(&builder->surroundings, target))
                add_piece(builder, bounds_of(builder->contents, target));
            if (instruction->source.kind == OPERAND_MEMORY)
                g_hash_table_add(builder->tables, GSIZE_TO_POINTER(instruction->source.number));
            if (instruction->target.kind == OPERAND_MEMORY)
                g_hash_table_add(builder->tables, GSIZE_TO_POINTER(target));
        }
        builder->graph->is_complete &= end == piece.end;
        g_array_append_vals(builder->code, code->data, code->len);
    }
    g_array_sort(builder->code, compare_instructions);
}

static const Instruction *instruction_at(const Builder *builder, uint32_t step)
{
    return &g_array_index(builder->code, Instruction, step);
}

static bool never_returns(const Contents *contents, uint64_t callee)
{
    static const char *const patterns[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "pthread_exit",
        "*longjmp",
        "__longjmp_chk",
        "__assert_fail",
        "__stack_chk_fail",
        "_Unwind_Resume",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_throw_bad_array_new_length",
        "__clang_call_terminate",
        "_ZSt9terminatev",
        "_ZSt*__throw_*",
        "runtime.panic*",
        "runtime.gopanic",
        "_ZN4core9panicking*",
    };
    const Symbol *symbol = symbol_table_find(contents->symbols, callee);
    g_autofree char *name = symbol ? g_strndup(symbol->name, strcspn(symbol->name, "@")) : NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(patterns); i++)
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    return false;
}

/* Entries of 4 bytes count from the table, and those of 8 are addresses. */
static bool connect_table(Builder *builder, uint32_t jump, uint64_t table, size_t width)
{
    Image *image = elf_file_image(builder->contents->binary);
    for (uint64_t at = table;; at += width) {
        Cursor entry = image_at(image, at);
        uint64_t target = width == 4 ? table + cursor_signed(&entry, 4) : image_pointer(image, at);
        uint32_t step = graph_find(builder->graph, target);
        /* A case that cannot occur leads just past the function's end. */
        bool is_case = step != NO_STEP ? step != builder->graph->entry : holds(builder, target - 1);
        if (entry.failed || !is_case ||
            (at > table && g_hash_table_contains(builder->tables, GSIZE_TO_POINTER(at))))
            return builder->graph->steps[jump].next->len > 0;
        if (step != NO_STEP)
            graph_connect(builder->graph, jump, step);
    }
}

static bool is_address_in(const Instruction *instruction, int base)
{
    return instruction->operation == OPERATION_ADDRESS &&
           instruction->source.base == REGISTER_RIP &&
           operand_is_register(instruction->target, base);
}

/* The table's address may be loaded long before, outside a loop. */
static bool connect_switch(Builder *builder, uint32_t jump)
{
    uint32_t count = builder->graph->count;
    for (uint32_t back = 0; back <= MIN(jump, TABLE_READ_STEPS); back++) {
        const Instruction *read = instruction_at(builder, jump - back);
        Operand place = back == 0 ? read->target : read->source;
        if (back > 0 && !instruction_falls_through(read))
            break;
        if (place.kind != OPERAND_MEMORY || place.scale < 4 || read->operation == OPERATION_ADDRESS)
            continue;
        if (place.base == REGISTER_NONE)
            return connect_table(builder, jump, place.number, place.scale);
        for (uint32_t far = back + 1; far < count; far++) {
            const Instruction *load = instruction_at(builder, (jump + count - far) % count);
            if (is_address_in(load, place.base) &&
                connect_table(builder, jump, load->source.number, place.scale))
                return true;
        }
    }
    return false;
}

/* For a jump of no known form: whatever the function could have taken the address of. */
static bool connect_labels(Builder *builder, uint32_t jump)
{
    Graph *graph = builder->graph;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Instruction *instruction = instruction_at(builder, i);
        Operand place = instruction->source;
        bool is_fixed = place.kind == OPERAND_MEMORY &&
                        (place.base == REGISTER_RIP || place.base == REGISTER_NONE);
        if (!is_fixed &&
            (place.kind != OPERAND_IMMEDIATE || instruction->operation != OPERATION_MOVE))
            continue;
        uint32_t label = graph_find(graph, place.number);
        if (label != NO_STEP && label != graph->entry)
            graph_connect(graph, jump, label);
        connect_table(builder, jump, place.number, 4);
        connect_table(builder, jump, place.number, 8);
    }
    return graph->steps[jump].next->len > 0;
}

static void follow_indirect_jump(Builder *builder, uint32_t index)
{
    Step *step = &builder->graph->steps[index];
    Operand target = instruction_at(builder, index)->target;
    FrameShape shape = call_frames_shape(builder->contents->frames, step->address);
    bool is_through_got = target.kind == OPERAND_MEMORY && target.base == REGISTER_RIP;
    step->effect = EFFECT_BRANCH;
    if (!is_through_got && connect_switch(builder, index))
        return;
    bool may_stay = !is_through_got && connect_labels(builder, index);
    if (shape.known && !frame_is_empty(shape))
        return;
    step->effect = EFFECT_CALL;
    step->exit = may_stay || !(shape.known || is_through_got) ? EXIT_UNKNOWN : EXIT_ALWAYS;
}

static void follow_direct_jump(Builder *builder, uint32_t index)
{
    Step *step = &builder->graph->steps[index];
    const Instruction *jump = instruction_at(builder, index);
    bool is_conditional = jump->operation == OPERATION_BRANCH;
    uint32_t target = graph_find(builder->graph, jump->target.number);
    step->effect = is_conditional ? EFFECT_BRANCH : EFFECT_NONE;
    if (target != NO_STEP) {
        graph_connect(builder->graph, index, target);
    } else if (holds(builder, jump->target.number)) {
        builder->graph->is_complete = false;
    } else {
        FrameShape shape = call_frames_shape(builder->contents->frames, step->address);
        step->effect = is_conditional ? EFFECT_BRANCH : EFFECT_CALL;
        step->signature = step->callee = jump->target.number;
        step->exit = is_conditional ? EXIT_SOMETIMES : EXIT_ALWAYS;
        /* With its frame still there, it goes to what cannot occur, or to code of unknown owner. */
        if (shape.known && !frame_is_empty(shape))
            step->exit = holds(builder, step->callee - 1) ? EXIT_NEVER : EXIT_UNKNOWN;
    }
}

static void follow(Builder *builder, uint32_t index)
{
    Step *step = &builder->graph->steps[index];
    const Instruction *instruction = instruction_at(builder, index);
    bool goes_on = instruction_falls_through(instruction);
    if (is_address_in(instruction, instruction->target.base) ||
        (instruction->operation == OPERATION_MOVE && instruction->source.kind == OPERAND_IMMEDIATE))
        step->mentioned = instruction->source.number;
    if (instruction_is_direct_jump(instruction)) {
        follow_direct_jump(builder, index);
    } else if (instruction->operation == OPERATION_JUMP) {
        follow_indirect_jump(builder, index);
    } else if (instruction->operation == OPERATION_RETURN) {
        step->effect = EFFECT_RETURN;
        step->exit = EXIT_ALWAYS;
    } else if (instruction->operation == OPERATION_CALL) {
        step->effect = EFFECT_CALL;
        if (instruction->target.kind == OPERAND_IMMEDIATE)
            step->signature = step->callee = instruction->target.number;
        goes_on = !never_returns(builder->contents, step->callee);
    }
    if (!goes_on)
        return;
    uint32_t next = graph_find(builder->graph, step->address + instruction->length);
    if (next != NO_STEP && next != builder->graph->entry)
        graph_connect(builder->graph, index, next);
    else if (step->effect != EFFECT_CALL && instruction->operation != OPERATION_PADDING)
        step->exit = EXIT_UNKNOWN;
}

/* Padding that nothing leads to must not pass for a way into the code after it. */
static void connect_all(Builder *builder)
{
    Graph *graph = builder->graph;
    for (uint32_t i = 0; i < graph->count; i++)
        if (instruction_at(builder, i)->operation != OPERATION_PADDING)
            follow(builder, i);
    for (uint32_t i = 0; i < graph->count; i++)
        if (instruction_at(builder, i)->operation == OPERATION_PADDING &&
            (i == graph->entry || graph->steps[i].previous->len > 0))
            follow(builder, i);
}

Graph *graph_new(const Contents *contents, uint64_t entry, const GArray *described, GError **error)
{
    g_autoptr(Graph) graph = g_new0(Graph, 1);
    g_autoptr(Decoder) decoder = decoder_new(contents->binary);
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Range));
    g_autoptr(GArray) code = g_array_new(false, false, sizeof(Instruction));
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    Builder builder = {contents, surroundings_of(contents, decoder), graph, pieces, code, tables};
    GoFunction go;
    graph->is_go = contents->go && go_table_find(contents->go, entry, &go) && *go.name;
    graph->is_complete = true;
    for (size_t i = 0; described && i < described->len; i++)
        add_piece(&builder, g_array_index(described, Range, i));
    add_piece(&builder, (Range){entry, bounds_of(contents, entry).end});
    decode(&builder);

    graph->steps = g_new0(Step, code->len);
    for (; graph->count < code->len; graph->count++) {
        Step *step = &graph->steps[graph->count];
        step->address = instruction_at(&builder, graph->count)->address;
        step->next = steps_new();
        step->previous = steps_new();
        step_describe(step, elf_file_memory(contents->binary, step->address));
    }
    graph->entry = graph_find(graph, entry);
    if (graph->entry == NO_STEP) {
        fail(error,
             "its size is unknown or over %d MB, or it is not x86-64 code; probe its callers",
             FUNCTION_MAX_BYTES >> 20);
        return NULL;
    }
    connect_all(&builder);
    graph_order(graph);
    return g_steal_pointer(&graph);
}
