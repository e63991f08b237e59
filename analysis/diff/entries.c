#include "analysis/diff/entries.h"

#include "analysis/coverage.h"
#include "analysis/names.h"
#include "analysis/wait_ends.h"

/* How far from a line another with the same text is looked for. */
#define LINES_BEFORE 1000
#define LINES_AFTER 100

static bool is_same_code(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The lines with that text, from the function's declaration up to `end`. */
static unsigned count_text(const DiffSide *side, const ProfileFrame *frame, uint32_t end,
                           const char *text)
{
    unsigned count = 0;
    uint32_t first = MAX(frame->function_line, frame->line - MIN(frame->line, LINES_BEFORE));
    for (uint32_t line = first; line < end; line++) {
        const char *other = side->line_text(frame, line, side->context);
        count += other && is_same_code(other, text);
    }
    return count;
}

bool diff_entry_is_near_text(const DiffSide *side, const DiffEntry *entry, const char *text)
{
    return count_text(side, entry->frame, entry->frame->line + LINES_AFTER, text) > 0;
}

/* Neither a folder nor the name of a binary that the user builds is part of it. */
static char *function_key(const Profile *profile, const ProfileFrame *frame)
{
    const ProfileModule *module = profile_module_of(profile, frame);
    if (frame->function)
        return g_strdup(frame->function);
    return module_is_built_here(module, frame->own) ? g_strdup("[own]")
                                                    : name_of_unnamed(module->path);
}

static char *text_key(const DiffSide *side, const DiffEntry *entry, const char *function)
{
    const ProfileFrame *frame = entry->frame;
    unsigned earlier = frame->function_line ? count_text(side, frame, frame->line, entry->text) : 0;
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s\ntext %u ", function, earlier);
    for (const char *at = entry->text; *at; at++)
        if (*at != ' ' && *at != '\t')
            g_string_append_c(key, *at);
    return g_string_free(key, false);
}

static void entry_free(void *pointer)
{
    DiffEntry *entry = pointer;
    g_free(entry->key);
    g_free(entry->offset_key);
    g_free(entry->runs_ns);
    g_free(entry);
}

static DiffEntry *entry_new(const DiffSide *side, const ProfileFrame *frame, bool by_line)
{
    DiffEntry *entry = g_new0(DiffEntry, 1);
    entry->frame = frame;
    g_autofree char *function = function_key(side->profile, frame);
    if (!by_line || !frame->line) {
        entry->key = g_steal_pointer(&function);
        return entry;
    }
    entry->text = side->line_text(frame, frame->line, side->context);
    entry->offset_key =
        g_strdup_printf("%s\noffset %d", function, (int)(frame->line - frame->function_line));
    entry->key = entry->text ? text_key(side, entry, function) : g_strdup(entry->offset_key);
    return entry;
}

static DiffEntry *entry_for(GHashTable *entries, const DiffSide *side, const ProfileFrame *frame,
                            bool by_line)
{
    DiffEntry *entry = entry_new(side, frame, by_line);
    DiffEntry *known = g_hash_table_lookup(entries, entry->key);
    if (known) {
        entry_free(entry);
        return known;
    }
    entry->runs_ns = g_new0(int64_t, side->runs);
    g_hash_table_insert(entries, entry->key, entry);
    return entry;
}

/* By stack: its innermost frame of the user's, or 0. */
static uint32_t *find_own_frames(const Profile *profile)
{
    uint32_t *frames = g_new0(uint32_t, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        const ProfileLocation *location = profile_location(profile, stack.location);
        frames[i] = frames[stack.callers];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            if (profile_frame(profile, frame)->own)
                frames[i] = frame;
    }
    return frames;
}

GHashTable *diff_entries_new(const DiffRequest *request, int side_index)
{
    const DiffSide *side = &request->sides[side_index];
    const Profile *profile = side->profile;
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    g_autofree uint32_t *own_frames = request->by_self ? NULL : find_own_frames(profile);
    g_autofree DiffEntry **by_frame = g_new0(DiffEntry *, profile->frames->len);
    g_auto(WaitEnds) ends = {.profile = profile};
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        uint32_t run = profile_thread(profile, total->thread)->run;
        if (run >= side->runs)
            continue;
        uint32_t stack = wait_ends_stack(&ends, total);
        uint32_t location = g_array_index(profile->stacks, ProfileStack, stack).location;
        uint32_t frame =
            (own_frames ? own_frames[stack] : 0) ?: profile_location(profile, location)->innermost;
        if (!by_frame[frame])
            by_frame[frame] =
                entry_for(entries, side, profile_frame(profile, frame), request->by_line);
        by_frame[frame]->runs_ns[run] += total->weight_ns;
    }
    return entries;
}
