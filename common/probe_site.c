#include "common/probe_site.h"

#include <glib.h>

void probe_site_clear(ProbeSite *site)
{
    g_free(site->name);
    g_free(site->function);
    g_free(site->file);
    for (int i = 0; i < MAX_PROBE_VALUES; i++)
        g_free(site->value_names[i]);
    *site = (ProbeSite){0};
}
