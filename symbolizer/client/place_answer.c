#include "symbolizer/client/place_answer.h"

#include "symbolizer/client/encoding.h"

#define QUESTION_TYPE "(uubayuau)"

enum {
    MAX_NAMES = 4 << 20,
    MAX_SITES = 64 << 10,
};

/* An answer is the number of names; for each a NameHead and its strings; and for each site a
 * SiteHead, its strings, and for each of its values an OperandHead and a name. */
typedef struct __attribute__((packed)) {
    uint32_t id;
    uint8_t own;
    uint8_t is_caveat;
} NameHead;

typedef struct __attribute__((packed)) {
    uint64_t offset;
    uint64_t semaphore_offset;
    uint32_t line;
    uint8_t role;
    uint8_t bounds_frame;
    uint8_t value_count;
} SiteHead;

typedef struct __attribute__((packed)) {
    int64_t displacement;
    uint8_t kind, base, index, scale, size_bytes, is_signed, is_real;
} OperandHead;

GVariant *place_question_encode(const PlaceQuestion *question)
{
    return g_variant_new("(uub^ayu@au)", question->task, question->role, question->exported_only,
                         message_optional(question->text), question->line,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, question->ids,
                                                   question->id_count, sizeof *question->ids));
}

bool place_question_decode(GVariant *encoded, PlaceQuestion *question)
{
    if (!encoded || !g_variant_is_of_type(encoded, G_VARIANT_TYPE(QUESTION_TYPE)))
        return false;
    gboolean exported_only;
    g_autoptr(GVariant) ids = NULL;
    g_variant_get(encoded, "(uub^&ayu@au)", &question->task, &question->role, &exported_only,
                  &question->text, &question->line, &ids);
    question->exported_only = exported_only;
    question->ids = g_variant_get_fixed_array(ids, &question->id_count, sizeof *question->ids);
    return true;
}

static void place_name_clear(void *pointer)
{
    PlaceName *name = pointer;
    g_free(name->name);
    g_free(name->symbol);
    g_free(name->problem);
}

PlaceAnswer *place_answer_new(void)
{
    PlaceAnswer *answer = g_new(PlaceAnswer, 1);
    answer->names = g_array_new(false, false, sizeof(PlaceName));
    g_array_set_clear_func(answer->names, place_name_clear);
    answer->sites = g_array_new(false, false, sizeof(ProbeSite));
    g_array_set_clear_func(answer->sites, (GDestroyNotify)probe_site_clear);
    return answer;
}

void place_answer_free(PlaceAnswer *answer)
{
    g_array_unref(answer->names);
    g_array_unref(answer->sites);
    g_free(answer);
}

void place_answer_add_name(PlaceAnswer *answer, const PlaceName *name)
{
    PlaceName copy = {
        g_strdup(name->name), g_strdup(name->symbol), g_strdup(name->problem), name->id, name->own,
        name->is_caveat};
    g_array_append_val(answer->names, copy);
}

void place_answer_refuse(PlaceAnswer *answer, const char *name, const GError *reason)
{
    place_answer_add_name(answer, &(PlaceName){.name = (char *)name, .problem = reason->message});
}

void place_answer_add_caveat(PlaceAnswer *answer, const char *name, const char *caveat)
{
    place_answer_add_name(
        answer, &(PlaceName){.name = (char *)name, .problem = (char *)caveat, .is_caveat = true});
}

static void site_encode(GString *bytes, const ProbeSite *site)
{
    const SiteHead head = {site->offset, site->semaphore_offset, site->line,
                           site->role,   site->bounds_frame,     site->value_count};
    g_string_append_len(bytes, (const char *)&head, sizeof head);
    string_encode(bytes, site->name);
    string_encode(bytes, site->function);
    string_encode(bytes, site->file);
    for (size_t i = 0; i < site->value_count; i++) {
        const ProbeOperand *value = &site->values[i];
        const OperandHead operand = {value->displacement, value->kind,   value->base,
                                     value->index,        value->scale,  value->size_bytes,
                                     value->is_signed,    value->is_real};
        g_string_append_len(bytes, (const char *)&operand, sizeof operand);
        string_encode(bytes, site->value_names[i]);
    }
}

GBytes *place_answer_encode(const PlaceAnswer *answer)
{
    const uint32_t count = answer->names->len;
    GString *bytes = g_string_new_len((const char *)&count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        const PlaceName *name = &g_array_index(answer->names, PlaceName, i);
        const NameHead head = {name->id, name->own, name->is_caveat};
        g_string_append_len(bytes, (const char *)&head, sizeof head);
        string_encode(bytes, name->name);
        string_encode(bytes, name->symbol);
        string_encode(bytes, name->problem);
    }
    for (size_t i = 0; i < answer->sites->len; i++)
        site_encode(bytes, &g_array_index(answer->sites, ProbeSite, i));
    return g_string_free_to_bytes(bytes);
}

static ProbeOperand operand_decode(Cursor *cursor)
{
    OperandHead head = {0};
    cursor_copy(cursor, &head, sizeof head);
    ProbeOperand value = {head.displacement, head.kind,       head.base,      head.index,
                          head.scale,        head.size_bytes, head.is_signed, head.is_real};
    if (!probe_operand_is_sound(&value))
        cursor_fail(cursor);
    return value;
}

static ProbeSite site_decode(Cursor *cursor)
{
    SiteHead head = {0};
    cursor_copy(cursor, &head, sizeof head);
    if (head.role > PROBE_PHASE || head.value_count > MAX_PROBE_VALUES)
        cursor_fail(cursor);
    ProbeSite site = {.offset = head.offset,
                      .semaphore_offset = head.semaphore_offset,
                      .role = head.role,
                      .bounds_frame = head.bounds_frame,
                      .line = head.line};
    site.name = string_decode(cursor);
    site.function = string_decode(cursor);
    site.file = string_decode(cursor);
    for (; site.value_count < head.value_count && !cursor->failed; site.value_count++) {
        site.values[site.value_count] = operand_decode(cursor);
        site.value_names[site.value_count] = string_decode(cursor);
    }
    return site;
}

static PlaceName name_decode(Cursor *cursor)
{
    NameHead head = {0};
    cursor_copy(cursor, &head, sizeof head);
    PlaceName name = {.id = head.id, .own = head.own, .is_caveat = head.is_caveat};
    name.name = string_decode(cursor);
    name.symbol = string_decode(cursor);
    name.problem = string_decode(cursor);
    if (!name.name)
        cursor_fail(cursor);
    return name;
}

PlaceAnswer *place_answer_decode(GBytes *bytes, GError **error)
{
    Cursor cursor = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(PlaceAnswer) answer = place_answer_new();
    uint32_t count = cursor_u32(&cursor);
    if (count > MAX_NAMES)
        return malformed(error);
    while (answer->names->len < count && !cursor.failed) {
        PlaceName name = name_decode(&cursor);
        g_array_append_val(answer->names, name);
    }
    while (cursor_left(&cursor) > 0 && answer->sites->len < MAX_SITES) {
        ProbeSite site = site_decode(&cursor);
        g_array_append_val(answer->sites, site);
    }
    return cursor.failed || cursor_left(&cursor) > 0 ? malformed(error) : g_steal_pointer(&answer);
}
