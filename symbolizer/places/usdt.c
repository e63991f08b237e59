#include "symbolizer/places/usdt.h"

#include "symbolizer/places/operand.h"
#include "symbolizer/places/sites.h"

enum {
    NOTE_TYPE_STAPSDT = 3,
};

typedef struct {
    uint64_t address;
    uint64_t base; /* where .stapsdt.base was when the addresses were written */
    uint64_t semaphore;
    const char *provider;
    const char *name;
    const char *arguments;
    Cursor value_names;
} Note;

static Cursor take_padded(Cursor *notes, uint32_t size_bytes)
{
    Cursor part = cursor_take(notes, size_bytes);
    cursor_bytes(notes, MIN(-size_bytes % 4, cursor_left(notes)));
    return part;
}

static bool next_note(Cursor *notes, Note *note)
{
    for (Elf64_Nhdr header; cursor_copy(notes, &header, sizeof header);) {
        Cursor owner = take_padded(notes, header.n_namesz);
        Cursor body = take_padded(notes, header.n_descsz);
        note->address = cursor_u64(&body);
        note->base = cursor_u64(&body);
        note->semaphore = cursor_u64(&body);
        note->provider = cursor_string(&body, cursor_left(&body));
        note->name = cursor_string(&body, cursor_left(&body));
        note->arguments = cursor_string(&body, cursor_left(&body));
        note->value_names = body;
        if (header.n_type == NOTE_TYPE_STAPSDT && cursor_accept_literal(&owner, "stapsdt") &&
            note->arguments && *note->name && !address_is_discarded(note->address))
            return true;
    }
    return false;
}

/* PROBE_COUNT unless it is from profd.h. */
static ProbeRole role_of(const Note *note)
{
    static const char *const providers[] = {
        [PROBE_MARK] = "profd_mark",
        [PROBE_SPAN_START] = "profd_begin",
        [PROBE_SPAN_END] = "profd_end",
        [PROBE_PHASE] = "profd_phase",
    };
    for (ProbeRole role = PROBE_MARK; role <= PROBE_PHASE; role++)
        if (g_str_equal(note->provider, providers[role]))
            return role;
    return PROBE_COUNT;
}

bool usdt_has_marks(ElfFile *file)
{
    Cursor notes = elf_file_section(file, ".note.stapsdt");
    for (Note note; next_note(&notes, &note);)
        if (role_of(&note) != PROBE_COUNT)
            return true;
    return false;
}

/* A value whose place cannot be told is left out, and the others keep their names. */
static bool read_values(const Contents *contents, Note note, ProbeSite *site)
{
    g_auto(GStrv) arguments =
        g_regex_split_simple("(?<![,\\s])\\s+", note.arguments, G_REGEX_RAW, 0);
    bool has_all = true;
    for (size_t i = 0; arguments && arguments[i] && *arguments[i]; i++) {
        const char *name = role_of(&note) != PROBE_COUNT
                               ? cursor_string(&note.value_names, MAX_PROBE_NAME_BYTES)
                               : NULL;
        if (site->value_count < MAX_PROBE_VALUES &&
            operand_parse(contents, arguments[i], note.address, &site->values[site->value_count]))
            site->value_names[site->value_count++] =
                name && *name ? g_strdup(name) : g_strdup_printf("arg%zu", i + 1);
        else
            has_all = false;
    }
    return has_all;
}

/* A note is only a claim. Where the function's bounds are known, decoding it confirms the place. */
static bool is_probe_instruction(const Contents *contents, uint64_t address)
{
    uint64_t start = call_frames_function(contents->frames, address).start;
    g_autoptr(Graph) graph = start ? graph_new(contents, start, NULL, NULL) : NULL;
    return is_usdt_nop(elf_file_memory(contents->binary, address)) &&
           (!graph || !graph->is_complete || graph_find(graph, address) != NO_STEP);
}

static void add_site(const Contents *contents, const Note *note, ProbeSite site,
                     PlaceAnswer *answer)
{
    if (!site_offset(contents, note->address, true, &site.offset) ||
        !is_probe_instruction(contents, note->address) ||
        (note->semaphore &&
         !site_offset(contents, note->semaphore, false, &site.semaphore_offset))) {
        place_answer_add_name(
            answer,
            &(PlaceName){.name = (char *)note->name,
                         .problem = "its note does not match the code; rebuild the binary"});
        return;
    }
    g_autoptr(Location) location =
        symbolizer_resolve(contents->symbolizer, note->address, ROLE_INTERRUPTED);
    Frame *frame = &g_array_index(location->frames, Frame, 0);
    site.name = g_strndup(note->name, MAX_PROBE_NAME_BYTES - 1);
    site.function = g_steal_pointer(&frame->function);
    site.file = g_steal_pointer(&frame->file);
    site.line = frame->line;
    if (!read_values(contents, *note, &site))
        place_answer_add_caveat(answer, note->name,
                                "some of its arguments cannot be read, and are left out");
    g_array_append_val(answer->sites, site);
}

void usdt_answer(const Contents *contents, const PlaceQuestion *question, PlaceAnswer *answer)
{
    GElf_Shdr base = {0};
    bool has_base = elf_file_find_section(contents->binary, ".stapsdt.base", &base);
    Cursor notes = elf_file_section(contents->binary, ".note.stapsdt");
    for (Note note; !answer_is_full(answer) && next_note(&notes, &note);) {
        uint64_t shift = has_base && note.base ? base.sh_addr - note.base : 0;
        note.address += shift;
        note.semaphore += note.semaphore ? shift : 0;
        g_autofree char *name = g_strconcat(note.provider, ":", note.name, NULL);
        if (question->task == LIST_USDTS && strstr(name, question->text))
            place_answer_add_name(answer, &(PlaceName){.name = name});
        else if (question->task == FIND_USDT && g_str_equal(name, question->text))
            add_site(contents, &note, (ProbeSite){.role = question->role}, answer);
        else if (question->task == FIND_MARKS && role_of(&note) != PROBE_COUNT)
            add_site(contents, &note, (ProbeSite){.role = role_of(&note)}, answer);
    }
}
