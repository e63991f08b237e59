#include "symbolizer/unwind/libc_idioms.h"

#include "symbolizer/unwind/instruction_x86_64.h"

enum {
    MAX_IDIOM_BYTES = 64,
    MAX_MATCHES = 16,
    MOV_EAX_BYTES = 5
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"

typedef struct {
    const Image *image;
    const GArray *covered;
    RuleSet *rules;
    GArray *layer;
} Search;

typedef struct {
    const char *bytes;
    size_t size_bytes;
    void (*add)(Search *search, CodeRange match);
} Idiom;

/* Covers from `start` through the first return, jump or trap at or after `first_instruction`. */
static void add_straight_code(Search *search, uint64_t start, uint64_t first_instruction,
                              const UnwindRule *rule)
{
    Instruction instruction = {.next = first_instruction};
    while (instruction.next - start < MAX_IDIOM_BYTES &&
           instruction_decode(search->image, instruction.next, &instruction)) {
        CodeRange range;
        if (!instruction_ends_flow(&instruction))
            continue;
        if (code_range_at(search->image, start, instruction.next - start, &range))
            layer_add(search->layer, range, rule_set_add(search->rules, rule));
        return;
    }
}

/* glibc ends its CFI before the system call, as it would be wrong in the child. */
static void add_clone(Search *search, CodeRange match)
{
    UnwindRule rule =
        rule_set_get(search->rules, layer_rule_at(search->covered, match.file_offset));
    code_range_take(&match, MOV_EAX_BYTES);
    if (rule.kind != RULE_REGISTER ||
        layer_rule_at(search->covered, match.file_offset) != UNCOVERED)
        return;
    rule.kind = RULE_CLONE;
    add_straight_code(search, match.address, match.address, &rule);
}

/* Its address is planted as a return address, so the byte before it is looked up. */
static void add_start_context(Search *search, CodeRange match)
{
    uint64_t start = match.address;
    Cursor before = image_at(search->image, start - strlen(ENDBR64));
    if (cursor_accept_literal(&before, ENDBR64))
        start -= strlen(ENDBR64);
    before = image_at(search->image, start - 1);
    if (!cursor_accept_literal(&before, "\xc3")) /* which would be a whole instruction: ret */
        start--;
    add_straight_code(search, start, match.address, &(UnwindRule){.kind = RULE_OUTERMOST});
}

static void add_signal_return(Search *search, CodeRange match)
{
    if (code_range_at(search->image, match.address - 1, match.size_bytes + 1, &match) &&
        layer_rule_at(search->covered, match.file_offset) == UNCOVERED)
        layer_add(search->layer, match, rule_set_add_kind(search->rules, RULE_SIGNAL));
}

#define IDIOM(bytes, add)                                                                          \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, add                                                              \
    }

static const Idiom IDIOMS[] = {
    IDIOM("\xb8\x38\0\0\0\x0f\x05", add_clone),                 /* mov $SYS_clone, %eax; syscall */
    IDIOM("\xb8\xb3\x01\0\0\x0f\x05", add_clone),               /* the same with SYS_clone3 */
    IDIOM("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", add_signal_return), /* the same with SYS_rt_sigreturn */
    /* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
    IDIOM("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff", add_start_context),
};

static void find_idiom(Search *search, const Idiom *idiom, const Segment *segment)
{
    Cursor code = cursor_over(search->image->file.at + segment->file_offset, segment->size_bytes);
    const uint8_t *first = code.at;
    for (int i = 0; first && i < MAX_MATCHES; i++) {
        const uint8_t *match = memmem(code.at, cursor_left(&code), idiom->bytes, idiom->size_bytes);
        if (!match)
            return;
        idiom->add(search, (CodeRange){segment->address + (match - first),
                                       segment->file_offset + (match - first), idiom->size_bytes});
        code.at = match + idiom->size_bytes;
    }
}

GArray *libc_idiom_rules(const Image *image, const GArray *covered, RuleSet *rules)
{
    GArray *all = layer_new();
    if (!image->may_hold_libc)
        return all;
    for (size_t i = 0; i < G_N_ELEMENTS(IDIOMS); i++) {
        Search search = {image, covered, rules, layer_new()};
        for (guint j = 0; j < image->segments->len; j++)
            if (g_array_index(image->segments, Segment, j).executable)
                find_idiom(&search, &IDIOMS[i], &g_array_index(image->segments, Segment, j));
        all = layer_merge(all, search.layer);
    }
    return all;
}
