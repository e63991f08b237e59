#include "symbolizer/unwind/go_rules.h"

#include "symbolizer/unwind/instruction_x86_64.h"
#include "symbolizer/unwind/program.h"

enum {
    MAX_SWITCHING_BYTES = 1 << 16 /* of all functions that switch stacks together */
};

typedef enum {
    GO_ORDINARY,
    GO_OUTERMOST,
    GO_SIGNAL_RETURN,
    GO_INJECTED,      /* a signal handler fakes the call, from any instruction */
    GO_CALLED_FROM_C, /* saves C's registers, which only its instructions tell */
    GO_LEAVES_STACK,  /* moves to the scheduler's stack, and does not return */
    GO_BORROWS_STACK, /* moves there for one call, and leaves rbp alone */
    GO_STARTS_THREAD,
} GoRole;

static const struct {
    const char *name;
    GoRole role;
} ROLES[] = {
    {"_rt0_amd64", GO_OUTERMOST},
    {"_rt0_amd64_linux", GO_OUTERMOST},
    {"crosscall2", GO_CALLED_FROM_C},
    {"runtime.asmcgocall", GO_BORROWS_STACK},
    {"runtime.asyncPreempt", GO_INJECTED},
    {"runtime.clone", GO_STARTS_THREAD},
    {"runtime.mcall", GO_LEAVES_STACK},
    {"runtime.morestack", GO_LEAVES_STACK},
    {"runtime.sigpanic", GO_INJECTED},
    {"runtime.sigreturn", GO_SIGNAL_RETURN},
    {"runtime.sigreturn__sigaction", GO_SIGNAL_RETURN},
    {"runtime.sigtramp", GO_ORDINARY}, /* flagged as outermost, but the kernel's frame is below */
    {"runtime.systemstack", GO_BORROWS_STACK},
};

typedef struct {
    const Image *image;
    const GoTable *table;
    RuleSet *rules;
    GArray *layer;
    size_t switching_bytes;

    /* The function at hand. */
    GoFunction function;
    GoRole role;
    uint64_t rbp_saved_from; /* an address, or UINT64_MAX */
} Builder;

static GoRole role_of(const GoFunction *function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        if (strcmp(function->name, ROLES[i].name) == 0)
            return ROLES[i].role;
    return function->is_outermost ? GO_OUTERMOST : GO_ORDINARY;
}

static void add(Builder *builder, uint64_t start, uint64_t end, uint32_t rule)
{
    CodeRange range;
    if (code_range_at(builder->image, start, end - start, &range))
        layer_add(builder->layer, range, rule);
}

/* A frame starts with `push %rbp`, or before Go 1.21 with `sub $N, %rsp; mov %rbp, N-8(%rsp)`. */
static uint64_t find_rbp_save(const Builder *builder)
{
    GoValues frame = go_frame_sizes(builder->table, &builder->function);
    while (go_values_next(&frame)) {
        if (frame.value == 0)
            continue;
        Cursor before = image_at(builder->image, frame.start - 1);
        if (frame.value == 8 && cursor_accept_literal(&before, "\x55"))
            return frame.start;
        Cursor code = image_at(builder->image, frame.start);
        const uint8_t *first = code.at;
        if (frame.value == 8 && cursor_accept_literal(&code, "\x48\x89\x2c\x24")) /* to (%rsp) */
            return frame.start + (code.at - first);
        size_t displacement_bytes = cursor_accept_literal(&code, "\x48\x89\x6c\x24")   ? 1
                                    : cursor_accept_literal(&code, "\x48\x89\xac\x24") ? 4
                                                                                       : 0;
        if (displacement_bytes > 0 && cursor_signed(&code, displacement_bytes) + 8 == frame.value)
            return frame.start + (code.at - first);
        break;
    }
    return UINT64_MAX;
}

static UnwindRule go_rule(uint8_t base, int32_t offset, bool rbp_is_saved)
{
    UnwindRule rule = rule_from_register(base, offset);
    memset(rule.saved, UNWIND_LOST, sizeof rule.saved);
    rule.saved[SAVED_RBP] = rbp_is_saved ? -2 : UNWIND_UNCHANGED;
    return rule;
}

static UnwindRule rule_from_size(const Builder *builder, uint64_t address, int32_t frame_bytes)
{
    if (frame_bytes < 0 || frame_bytes > INT32_MAX - 8)
        return (UnwindRule){.kind = RULE_NONE};
    return go_rule(UNWIND_RSP, frame_bytes + 8,
                   frame_bytes > 0 && address >= builder->rbp_saved_from);
}

static uint32_t add_injected_rule(RuleSet *rules, const UnwindRule *rule)
{
    CfiRow row = {0};
    row.places[TARGET_CFA] = (Place){PLACE_REGISTER, UNWIND_RSP, .offset = rule->offset};
    row.places[TARGET_IP] = (Place){PLACE_AT_OFFSET, .offset = -8};
    for (unsigned i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        if (rule->saved[i] != UNWIND_UNCHANGED)
            row.places[saved_register(i)] =
                (Place){rule->saved[i] == UNWIND_LOST ? PLACE_UNDEFINED : PLACE_AT_OFFSET,
                        .offset = 8 * rule->saved[i]};
    return program_add(rules, &row, true);
}

static void add_sized_range(Builder *builder, uint64_t start, uint64_t end, int32_t frame_bytes)
{
    UnwindRule rule = rule_from_size(builder, start, frame_bytes);
    add(builder, start, end,
        builder->role == GO_INJECTED && rule.kind == RULE_REGISTER
            ? add_injected_rule(builder->rules, &rule)
            : rule_set_add(builder->rules, &rule));
}

static void add_sized_function(Builder *builder)
{
    GoValues frame = go_frame_sizes(builder->table, &builder->function);
    while (go_values_next(&frame)) {
        uint64_t split = CLAMP(builder->rbp_saved_from, frame.start, frame.end);
        if (split > frame.start)
            add_sized_range(builder, frame.start, split, frame.value);
        if (split < frame.end)
            add_sized_range(builder, split, frame.end, frame.value);
    }
}

/* The rule while rsp is not where the table says. */
static UnwindRule rule_after_switch(const Builder *builder)
{
    if (builder->role == GO_LEAVES_STACK || builder->role == GO_STARTS_THREAD)
        return (UnwindRule){.kind = RULE_OUTERMOST};
    if (builder->role == GO_BORROWS_STACK || builder->rbp_saved_from != UINT64_MAX)
        return go_rule(UNWIND_RBP, 16, true);
    return rule_that_fails();
}

/* A pass through a function that writes rsp. Such functions jump only forward across a switch. */
typedef struct {
    GHashTable *switched_targets;
    bool switched;
    bool after_system_call;
} Scan;

static void scan_instruction(Builder *builder, Scan *scan, const Instruction *instruction,
                             const GoValues *frame)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    scan->switched |=
        g_hash_table_contains(scan->switched_targets, GSIZE_TO_POINTER(instruction->address));
    scan->after_system_call |= mnemonic == ZYDIS_MNEMONIC_SYSCALL;

    /* gogo and its like leave by a jump, so a return always finds its own stack. */
    UnwindRule rule = scan->switched && mnemonic != ZYDIS_MNEMONIC_RET
                          ? rule_after_switch(builder)
                          : rule_from_size(builder, instruction->address, frame->value);
    if (builder->role == GO_STARTS_THREAD && scan->after_system_call && rule.base == UNWIND_RSP)
        rule.kind = RULE_CLONE;
    add(builder, instruction->address, instruction->next, rule_set_add(builder->rules, &rule));

    uint32_t written = instruction_written_registers(instruction);
    bool table_knows = instruction->next == frame->end || mnemonic == ZYDIS_MNEMONIC_CALL;
    bool restores_rbp = (written >> UNWIND_RBP & 1) && builder->rbp_saved_from != UINT64_MAX &&
                        builder->role != GO_LEAVES_STACK && builder->role != GO_STARTS_THREAD;
    if (scan->switched && instruction_target(instruction) != 0)
        g_hash_table_add(scan->switched_targets, GSIZE_TO_POINTER(instruction_target(instruction)));
    if (instruction_ends_flow(instruction) || restores_rbp)
        scan->switched = false;
    else if ((written >> UNWIND_RSP & 1) && !(table_knows && mnemonic != ZYDIS_MNEMONIC_MOV))
        scan->switched = true;
}

static void add_switching_function(Builder *builder)
{
    builder->switching_bytes += builder->function.end - builder->function.start;
    if (builder->switching_bytes > MAX_SWITCHING_BYTES)
        return;
    g_autoptr(GHashTable) switched_targets = g_hash_table_new(NULL, NULL);
    Scan scan = {.switched_targets = switched_targets};
    Instruction instruction = {.next = builder->function.start};
    GoValues frame = go_frame_sizes(builder->table, &builder->function);
    while (go_values_next(&frame))
        while (instruction.next < frame.end) {
            if (!instruction_decode(builder->image, instruction.next, &instruction))
                return;
            scan_instruction(builder, &scan, &instruction, &frame);
        }
}

static void add_function(Builder *builder)
{
    const GoFunction *function = &builder->function;
    builder->role = role_of(function);
    builder->rbp_saved_from = find_rbp_save(builder);
    if (builder->role == GO_OUTERMOST)
        add(builder, function->start, function->end,
            rule_set_add_kind(builder->rules, RULE_OUTERMOST));
    else if (builder->role == GO_SIGNAL_RETURN) /* a return address: the byte before is looked up */
        add(builder, function->start - 1, function->end,
            rule_set_add_kind(builder->rules, RULE_SIGNAL));
    else if (function->writes_stack_pointer)
        add_switching_function(builder);
    else if (builder->role != GO_CALLED_FROM_C)
        add_sized_function(builder);
}

GArray *go_rules(const Image *image, const GoTable *table, RuleSet *rules)
{
    Builder builder = {.image = image, .table = table, .rules = rules, .layer = layer_new()};
    for (size_t i = 0; i < go_table_count(table); i++)
        if (go_table_function(table, i, &builder.function))
            add_function(&builder);
    return builder.layer;
}
