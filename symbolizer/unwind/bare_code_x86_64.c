#include "symbolizer/unwind/bare_code.h"

#include "symbolizer/unwind/entries.h"
#include "symbolizer/unwind/follower_x86_64.h"

enum {
    FUNCTION_ALIGNMENT = 16,
    MAX_CODE_SECTIONS = 64,
    MAX_START_BYTES = 64
};

typedef struct {
    const Image *image;
    const GArray *gaps;
    Follower *follower;
    GArray *entries;
    guint followed_entries;
} Search;

enum {
    IN_GAP = 1
};

/* A layer that is IN_GAP where `covered` is not, except in what looks like padding: to read that
 * after every function would bring the whole file into memory. */
static GArray *find_gaps(const GArray *covered)
{
    GArray *gaps = layer_new();
    const UnwindRow *rows = (const UnwindRow *)covered->data;
    for (guint i = 0; i < covered->len; i++) {
        uint32_t start = rows[i].file_offset;
        uint32_t end = i + 1 < covered->len ? rows[i + 1].file_offset : UINT32_MAX;
        if (rows[i].rule == UNCOVERED &&
            (end - start >= FUNCTION_ALIGNMENT || end % FUNCTION_ALIGNMENT != 0))
            layer_add(gaps, (CodeRange){.file_offset = start, .size_bytes = end - start}, IN_GAP);
    }
    return gaps;
}

/* _start hands main's address to __libc_start_main, in rdi. 0 if it does not. */
static uint64_t find_main(const Image *image)
{
    uint64_t address = 0;
    Instruction instruction = {.next = image->entry};
    while (instruction.next - image->entry < MAX_START_BYTES &&
           instruction_decode(image, instruction.next, &instruction) &&
           !instruction_ends_flow(&instruction)) {
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
            return address;
        Cursor code = image_at(image, instruction.address);
        if (cursor_accept_literal(&code, "\x48\x8d\x3d")) /* lea main(%rip), %rdi */
            address = instruction.next + cursor_signed(&code, 4);
        else if (cursor_accept_literal(&code, "\x48\xc7\xc7")) /* mov $main, %rdi */
            address = cursor_u32(&code);
    }
    return 0;
}

static GArray *entries_in_gaps(Image *image, const GArray *gaps)
{
    g_autoptr(GArray) all = entries_collect(image);
    g_array_append_vals(all, &(uint64_t){find_main(image)}, 1);
    GArray *entries = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < all->len; i++) {
        CodeRange range;
        if (code_range_at(image, g_array_index(all, uint64_t, i), 1, &range) &&
            range.address != 0 && layer_rule_at(gaps, range.file_offset) == IN_GAP)
            g_array_append_val(entries, range.address);
    }
    return entries;
}

static void follow_entries(Search *search)
{
    while (search->followed_entries < search->entries->len) {
        uint64_t entry = g_array_index(search->entries, uint64_t, search->followed_entries++);
        follower_follow(search->follower, entry, stack_frame_at_entry(), START_TRUSTED);
    }
}

/* What no entry reaches is a function that is called through a pointer, or a case of the switch
 * before it. Each is tried wherever the flow of instructions breaks. */
static void sweep_gap(Search *search, uint64_t address, uint64_t end)
{
    StackFrame at_switch = stack_frame_at_entry();
    bool has_switch = false, may_start = true;
    while (address < end) {
        const Site *site = follower_site(search->follower, address);
        Cursor code = image_at(search->image, address);
        Instruction instruction;
        if (site) {
            at_switch = site->is_computed_jump ? site->frame : at_switch;
            has_switch |= site->is_computed_jump;
            address += site->size_bytes;
            may_start = true;
        } else if (cursor_accept_literal(&code, "\xcc")) { /* Go and lld pad with runs of int3 */
            address++;
        } else if (!follower_decode(search->follower, address, &instruction)) {
            return; /* data, and no way to tell where it ends */
        } else if (instruction_is_padding(&instruction)) {
            address = instruction.next;
        } else if (may_start && (follower_follow(search->follower, address, stack_frame_at_entry(),
                                                 START_GUESSED) ||
                                 (has_switch && follower_follow(search->follower, address,
                                                                at_switch, START_GUESSED)))) {
            follow_entries(search);
        } else {
            address = instruction.next;
            may_start = instruction_ends_flow(&instruction) ||
                        instruction.decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
        }
    }
}

static void sweep(Search *search, CodeRange code)
{
    const UnwindRow *rows = (const UnwindRow *)search->gaps->data;
    const UnwindRow *last = rows + search->gaps->len - 1;
    for (const UnwindRow *row = unwind_rows_find(rows, search->gaps->len, code.file_offset);
         code.size_bytes > 0; row++) {
        CodeRange part =
            code_range_take(&code, row < last ? row[1].file_offset - code.file_offset : UINT32_MAX);
        if (row->rule == IN_GAP)
            sweep_gap(search, part.address, part.address + part.size_bytes);
    }
}

/* An executable segment can hold far more data than code. False if no section says which is which.
 */
static bool sweep_sections(Search *search)
{
    int count = 0;
    for (Elf_Scn *section = NULL;
         count < MAX_CODE_SECTIONS && (section = elf_nextscn(search->image->elf, section));) {
        GElf_Shdr header;
        CodeRange code;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            code_range_at(search->image, header.sh_addr, header.sh_size, &code)) {
            sweep(search, code);
            count++;
        }
    }
    return count > 0;
}

GArray *bare_code_rules(Image *image, const GArray *covered, RuleSet *rules)
{
    g_autoptr(GArray) gaps = find_gaps(covered);
    g_autoptr(GArray) entries = entries_in_gaps(image, gaps);
    g_autoptr(Follower) follower = follower_new(image, covered, rules, entries);
    Search search = {image, gaps, follower, entries, 0};
    if (image->entry != 0)
        follower_follow(follower, image->entry, stack_frame_at_entry(), START_OF_PROCESS);
    follow_entries(&search);
    bool swept = sweep_sections(&search);

    GArray *fallback = layer_new();
    for (guint i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        CodeRange code = {segment->address, segment->file_offset, segment->size_bytes};
        if (!segment->executable)
            continue;
        layer_add(fallback, code, rule_set_add_kind(rules, RULE_FRAME_POINTER));
        if (!swept)
            sweep(&search, code);
    }
    return layer_merge(follower_layer(follower), fallback);
}
