#include "common/probe_site.h"

#include <glib.h>

static bool is_register(uint8_t number)
{
    return number < OPERAND_PROBED_ADDRESS;
}

static bool is_width(uint8_t bytes)
{
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

bool probe_operand_is_sound(const ProbeOperand *value)
{
    if (!is_width(value->size_bytes))
        return false;
    if (value->kind != OPERAND_MEMORY)
        return value->kind == OPERAND_CONSTANT ||
               (value->kind == OPERAND_REGISTER && is_register(value->base));
    return (value->base <= OPERAND_PROBED_ADDRESS || value->base == OPERAND_NO_REGISTER) &&
           (value->index == OPERAND_NO_REGISTER ||
            (is_register(value->index) && is_width(value->scale)));
}

void probe_site_clear(ProbeSite *site)
{
    g_free(site->name);
    g_free(site->function);
    g_free(site->file);
    g_free(site->caveat);
    for (int i = 0; i < MAX_PROBE_VALUES; i++)
        g_free(site->value_names[i]);
    *site = (ProbeSite){0};
}
