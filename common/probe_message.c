#include "common/probe_message.h"

#include "common/message.h"

static GVariant *encode_text(const char *text)
{
    g_autofree char *start = g_strndup(message_optional(text), MAX_PROBE_TEXT_BYTES);
    return g_variant_new_bytestring(start);
}

GVariant *probe_site_encode(const ProbeSite *site)
{
    GVariantBuilder values;
    g_variant_builder_init(&values, G_VARIANT_TYPE("a(xyyyyybbay)"));
    for (uint32_t i = 0; i < site->value_count; i++) {
        const ProbeOperand *value = &site->values[i];
        g_variant_builder_add(&values, "(xyyyyybb@ay)", value->displacement, value->kind,
                              value->base, value->index, value->scale, value->size_bytes,
                              value->is_signed, value->is_real, encode_text(site->value_names[i]));
    }
    return g_variant_new("(uttubb@ay@ay@ay@ayua(xyyyyybbay))", site->binary, site->offset,
                         site->semaphore_offset, site->role, site->bounds_frame, site->is_optional,
                         encode_text(site->name), encode_text(site->function),
                         encode_text(site->file), encode_text(site->caveat), site->line, &values);
}

static bool decode_text(const char *field, char **text)
{
    *text = message_dup_optional(field);
    return strlen(field) <= MAX_PROBE_TEXT_BYTES;
}

static bool decode_value(GVariant *values, uint32_t index, ProbeSite *site)
{
    ProbeOperand *value = &site->values[index];
    gboolean is_signed, is_real;
    const char *name;
    g_variant_get_child(values, index, "(xyyyyybb^&ay)", &value->displacement, &value->kind,
                        &value->base, &value->index, &value->scale, &value->size_bytes, &is_signed,
                        &is_real, &name);
    value->is_signed = is_signed;
    value->is_real = is_real;
    return decode_text(name, &site->value_names[index]) && probe_operand_is_sound(value);
}

bool probe_site_decode(GVariant *body, ProbeSite *site)
{
    uint32_t role;
    gboolean bounds_frame, is_optional;
    const char *name, *function, *file, *caveat;
    g_autoptr(GVariant) values = NULL;
    g_variant_get(body, "(uttubb^&ay^&ay^&ay^&ayu@a(xyyyyybbay))", &site->binary, &site->offset,
                  &site->semaphore_offset, &role, &bounds_frame, &is_optional, &name, &function,
                  &file, &caveat, &site->line, &values);
    if (role > PROBE_PHASE || g_variant_n_children(values) > MAX_PROBE_VALUES)
        return false;
    site->role = role;
    site->bounds_frame = bounds_frame;
    site->is_optional = is_optional;
    site->value_count = g_variant_n_children(values);
    for (uint32_t i = 0; i < site->value_count; i++)
        if (!decode_value(values, i, site))
            return false;
    return decode_text(name, &site->name) && site->name && decode_text(function, &site->function) &&
           decode_text(file, &site->file) && decode_text(caveat, &site->caveat);
}
