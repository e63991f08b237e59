#include "symbolizer/unwind/follower_x86_64.h"

enum {
    MAX_INSTRUCTIONS = 300000,
    CALL_ALIGNMENT = 16,
    /* A PLT pushes two words for the loader, which takes them off. */
    DEPTH_AT_LAZY_BINDING = DEPTH_AT_ENTRY + 16,
};

typedef struct {
    uint64_t address;
    StackFrame frame;
} Branch;

typedef struct {
    Branch start;
    guint parent;   /* the stretch with the call before it */
    bool proven;    /* see the header */
    bool plausible; /* it calls with its parent's alignment, or joins a sibling */
    bool kept;
} Stretch;

struct Follower {
    const Image *image;
    const GArray *covered;
    RuleSet *rules;
    GArray *entries;
    GHashTable *entry_set;
    GArray *sites;
    GHashTable *site_numbers; /* by address, from 1 */
    size_t instructions_left;

    /* Of the follower_follow() that is running. */
    StartKind kind;
    guint first_site;
    GArray *stretches;
    GArray *branches; /* that the current stretch has yet to follow */
};

typedef enum {
    PATH_GOES_ON,
    PATH_ENDS,
    PATH_CONTRADICTS
} PathResult;

Follower *follower_new(const Image *image, const GArray *covered, RuleSet *rules, GArray *entries)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){
        .image = image,
        .covered = covered,
        .rules = rules,
        .entries = entries,
        .entry_set = g_hash_table_new(NULL, NULL),
        .sites = g_array_new(false, false, sizeof(Site)),
        .site_numbers = g_hash_table_new(NULL, NULL),
        .instructions_left = MAX_INSTRUCTIONS,
        .stretches = g_array_new(false, false, sizeof(Stretch)),
        .branches = g_array_new(false, false, sizeof(Branch)),
    };
    for (guint i = 0; i < entries->len; i++)
        g_hash_table_add(follower->entry_set,
                         GSIZE_TO_POINTER(g_array_index(entries, uint64_t, i)));
    return follower;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    g_hash_table_unref(follower->entry_set);
    g_array_unref(follower->sites);
    g_hash_table_unref(follower->site_numbers);
    g_array_unref(follower->stretches);
    g_array_unref(follower->branches);
    g_free(follower);
}

const Site *follower_site(const Follower *follower, uint64_t address)
{
    guint number =
        GPOINTER_TO_UINT(g_hash_table_lookup(follower->site_numbers, GSIZE_TO_POINTER(address)));
    return number > 0 ? &g_array_index(follower->sites, Site, number - 1) : NULL;
}

bool follower_decode(Follower *follower, uint64_t address, Instruction *instruction)
{
    if (follower->instructions_left == 0)
        return false;
    follower->instructions_left--;
    return instruction_decode(follower->image, address, instruction);
}

static Stretch *stretch_at(const Follower *follower, guint index)
{
    return &g_array_index(follower->stretches, Stretch, index);
}

static void add_site(Follower *follower, Site site)
{
    g_array_append_val(follower->sites, site);
    g_hash_table_insert(follower->site_numbers, GSIZE_TO_POINTER(site.address),
                        GUINT_TO_POINTER(follower->sites->len));
}

/* Removes the sites from `first` on, and returns them. */
static GArray *take_sites(Follower *follower, guint first)
{
    GArray *taken = g_array_new(false, false, sizeof(Site));
    for (guint i = first; i < follower->sites->len; i++) {
        const Site *site = &g_array_index(follower->sites, Site, i);
        g_hash_table_remove(follower->site_numbers, GSIZE_TO_POINTER(site->address));
        g_array_append_vals(taken, site, 1);
    }
    g_array_set_size(follower->sites, first);
    return taken;
}

static PathResult prove_if(Stretch *stretch, bool agrees)
{
    stretch->proven |= agrees;
    return agrees ? PATH_ENDS : PATH_CONTRADICTS;
}

static PathResult join_site(Follower *follower, guint index, const Site *site,
                            const StackFrame *frame)
{
    UnwindRule rule = stack_frame_rule(&site->frame);
    bool agrees = !site->is_outermost && stack_frame_obeys(frame, &rule);
    if (site < &g_array_index(follower->sites, Site, follower->first_site))
        return prove_if(stretch_at(follower, index), agrees);
    stretch_at(follower, index)->plausible |= site->stretch != index;
    return agrees ? PATH_ENDS : PATH_CONTRADICTS;
}

/* Compares a path with what is known of the address that it has come to. */
static PathResult arrive(Follower *follower, guint index, Branch path, bool is_start)
{
    CodeRange range;
    if (!code_range_at(follower->image, path.address, 1, &range))
        return PATH_CONTRADICTS;
    uint32_t covering = layer_rule_at(follower->covered, range.file_offset);
    const Site *site = follower_site(follower, path.address);
    bool is_entry =
        !is_start && g_hash_table_contains(follower->entry_set, GSIZE_TO_POINTER(path.address));
    if (covering == UNCOVERED && !site && !is_entry)
        return PATH_GOES_ON;
    if (follower->kind == START_OF_PROCESS)
        return PATH_ENDS;
    if (covering == UNCOVERED && !is_entry)
        return join_site(follower, index, site, &path.frame);

    UnwindRule rule = is_entry ? rule_from_register(UNWIND_RSP, DEPTH_AT_ENTRY)
                               : rule_set_get(follower->rules, covering);
    if (rule.kind != RULE_REGISTER || rule.base != UNWIND_RSP)
        return PATH_ENDS;
    return prove_if(stretch_at(follower, index), rule.offset == path.frame.depth);
}

static PathResult pass_call(Follower *follower, guint index, Branch after)
{
    Stretch *stretch = stretch_at(follower, index);
    int32_t misalignment = after.frame.depth % CALL_ALIGNMENT;
    if (follower->kind == START_GUESSED && misalignment != 0)
        return PATH_CONTRADICTS;
    stretch->plausible |= misalignment == stretch->start.frame.depth % CALL_ALIGNMENT;
    g_array_append_vals(follower->stretches, &(Stretch){.start = after, .parent = index}, 1);
    return PATH_ENDS;
}

static bool is_through_slot(const Instruction *instruction, ZydisMnemonic mnemonic)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    return instruction->decoded.mnemonic == mnemonic &&
           operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP;
}

/* Gives the instruction its site, and moves the path past it. */
static PathResult pass(Follower *follower, guint index, Branch *path,
                       const Instruction *instruction, bool after_slot_push)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    uint64_t target = instruction_target(instruction);
    bool is_outermost = follower->kind == START_OF_PROCESS;
    bool is_slot_jump = is_through_slot(instruction, ZYDIS_MNEMONIC_JMP);
    bool is_computed_jump = mnemonic == ZYDIS_MNEMONIC_JMP && target == 0 && !is_slot_jump;
    add_site(follower, (Site){path->address, path->frame, index, instruction->decoded.length,
                              is_outermost, is_computed_jump});

    /* A computed jump may be a switch. But one that follows an epilogue is a tail call. */
    Stretch *stretch = stretch_at(follower, index);
    stretch->proven |= is_computed_jump && path->frame.depth == DEPTH_AT_ENTRY && index > 0 &&
                       stretch->start.frame.depth != DEPTH_AT_ENTRY;

    if (mnemonic == ZYDIS_MNEMONIC_RET || (is_slot_jump && !is_outermost)) {
        int32_t depth = is_slot_jump && after_slot_push ? DEPTH_AT_LAZY_BINDING : DEPTH_AT_ENTRY;
        return prove_if(stretch, !is_outermost && path->frame.depth == depth);
    }
    if (!is_outermost && !stack_frame_step(&path->frame, instruction))
        return PATH_CONTRADICTS;
    path->address = instruction->next;
    if (mnemonic == ZYDIS_MNEMONIC_CALL)
        return pass_call(follower, index, *path);
    if (target != 0)
        g_array_append_vals(follower->branches, &(Branch){target, path->frame}, 1);
    return instruction_ends_flow(instruction) ? PATH_ENDS : PATH_GOES_ON;
}

static bool follow_path(Follower *follower, guint index, Branch path)
{
    PathResult result = PATH_GOES_ON;
    for (bool after_slot_push = false; result == PATH_GOES_ON;) {
        result = arrive(follower, index, path, follower->sites->len == follower->first_site);
        if (result != PATH_GOES_ON)
            break;
        Instruction instruction;
        if (!follower_decode(follower, path.address, &instruction))
            return false;
        result = pass(follower, index, &path, &instruction, after_slot_push);
        after_slot_push = is_through_slot(&instruction, ZYDIS_MNEMONIC_PUSH);
    }
    return result == PATH_ENDS;
}

static bool follow_stretch(Follower *follower, guint index)
{
    guint site_count = follower->sites->len, stretch_count = follower->stretches->len;
    GArray *branches = g_array_set_size(follower->branches, 0);
    g_array_append_val(branches, stretch_at(follower, index)->start);
    for (guint i = 0; i < branches->len; i++) {
        if (follow_path(follower, index, g_array_index(branches, Branch, i)))
            continue;
        g_array_unref(take_sites(follower, site_count));
        g_array_set_size(follower->stretches, stretch_count);
        stretch_at(follower, index)->proven = stretch_at(follower, index)->plausible = false;
        return false;
    }
    return true;
}

/* Where the sites just added, with any padding among them, first leave a hole. */
static uint64_t contiguous_end(Follower *follower, uint64_t address)
{
    for (Instruction instruction;;) {
        const Site *site = follower_site(follower, address);
        if (site && site >= &g_array_index(follower->sites, Site, follower->first_site))
            address += site->size_bytes;
        else if (!site && follower_decode(follower, address, &instruction) &&
                 instruction_is_padding(&instruction))
            address = instruction.next;
        else
            return address;
    }
}

static void judge_stretches(Follower *follower)
{
    Stretch *first = stretch_at(follower, 0);
    for (guint i = follower->stretches->len - 1; i > 0; i--)
        stretch_at(follower, stretch_at(follower, i)->parent)->proven |=
            stretch_at(follower, i)->proven;
    first->kept = first->proven || follower->kind != START_GUESSED;

    uint64_t start = first->start.address, end = contiguous_end(follower, start);
    for (guint i = 1; i < follower->stretches->len; i++) {
        Stretch *stretch = stretch_at(follower, i);
        bool carries_on = stretch->start.address > start && stretch->start.address < end &&
                          (stretch->plausible || follower->kind == START_OF_PROCESS);
        stretch->kept =
            stretch_at(follower, stretch->parent)->kept && (stretch->proven || carries_on);
    }
}

static void note_callee(Follower *follower, const Site *site)
{
    Cursor code = image_at(follower->image, site->address);
    if (!cursor_accept_literal(&code, "\xe8"))
        return;
    uint64_t callee = site->address + site->size_bytes + cursor_signed(&code, 4);
    if (g_hash_table_add(follower->entry_set, GSIZE_TO_POINTER(callee)))
        g_array_append_val(follower->entries, callee);
}

bool follower_follow(Follower *follower, uint64_t address, StackFrame frame, StartKind kind)
{
    follower->kind = kind;
    follower->first_site = follower->sites->len;
    g_array_set_size(follower->stretches, 0);
    g_array_append_vals(follower->stretches, &(Stretch){.start = {address, frame}}, 1);
    if (!follow_stretch(follower, 0) || follower->sites->len == follower->first_site)
        return false;
    for (guint i = 1; i < follower->stretches->len; i++)
        follow_stretch(follower, i);

    judge_stretches(follower);
    g_autoptr(GArray) found = take_sites(follower, follower->first_site);
    for (guint i = 0; i < found->len; i++) {
        const Site *site = &g_array_index(found, Site, i);
        if (stretch_at(follower, site->stretch)->kept) {
            add_site(follower, *site);
            note_callee(follower, site);
        }
    }
    return stretch_at(follower, 0)->kept;
}

static int compare_sites(const void *first, const void *second)
{
    const Site *left = first, *right = second;
    return (left->address > right->address) - (left->address < right->address);
}

GArray *follower_layer(const Follower *follower)
{
    g_autoptr(GArray) sites = g_array_copy(follower->sites);
    g_array_sort(sites, compare_sites);
    GArray *layer = layer_new();
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        UnwindRule rule = site->is_outermost ? (UnwindRule){.kind = RULE_OUTERMOST}
                                             : stack_frame_rule(&site->frame);
        CodeRange range;
        if (code_range_at(follower->image, site->address, site->size_bytes, &range))
            layer_add(layer, range, rule_set_add(follower->rules, &rule));
    }
    return layer;
}
