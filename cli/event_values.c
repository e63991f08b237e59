#include "cli/event_values.h"

#include "analysis/event_names.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>

char *event_label(const Probe *probe, bool is_paired)
{
    bool is_edge = probe->role == PROBE_SPAN_START || probe->role == PROBE_SPAN_END;
    g_autofree char *name = g_strjoin(" ", probe->name, probe_role_name(probe->role),
                                      is_edge && !is_paired ? "(unpaired)" : NULL, NULL);
    return text_printable(probe->role == PROBE_MARK ? probe->name : name);
}

static char *value_text(const EventValue *value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    switch (value->kind) {
    case NUMBER_INTEGER:
        return g_strdup_printf("%" PRId64, value->integer);
    case NUMBER_HUGE:
        return g_strdup_printf("%" PRIu64, value->huge);
    case NUMBER_REAL:
        return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.15g", value->real));
    default:
        return g_strdup("?");
    }
}

size_t event_values_length(const Probes *probes, uint32_t probe, uint32_t first)
{
    size_t length = 0;
    for (uint32_t i = 0; i < probes_probe(probes, probe)->value_count; i++) {
        g_autofree char *value = value_text(probes_value(probes, first + i));
        length += strlen(value);
    }
    return length;
}

char *event_values_text(const Probes *probes, uint32_t probe, uint32_t first)
{
    const Probe *site = probes_probe(probes, probe);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < site->value_count; i++) {
        g_autofree char *value = value_text(probes_value(probes, first + i));
        g_string_append_printf(text, "%s%s=%s", i ? " " : "", site->value_names[i], value);
    }
    return text_printable(text->str);
}

static json_t *value_json(const EventValue *value)
{
    if (value->kind == NUMBER_UNKNOWN)
        return json_null();
    if (value->kind == NUMBER_INTEGER)
        return json_integer(value->integer);
    if (value->kind == NUMBER_REAL && isfinite(value->real))
        return json_real(value->real);
    g_autofree char *text = value_text(value);
    return json_string(text);
}

json_t *event_values_json(const Probes *probes, uint32_t probe, uint32_t first)
{
    const Probe *site = probes_probe(probes, probe);
    json_t *values = json_object();
    for (uint32_t i = 0; i < site->value_count; i++)
        json_object_set_new(values, site->value_names[i],
                            value_json(probes_value(probes, first + i)));
    return values;
}
