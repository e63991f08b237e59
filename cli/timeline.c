#include "cli/options.h"
#include "cli/verbs.h"
#include "common/error.h"

int verb_timeline(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {.operands = "", .summary = "Not built yet.", .examples = ""};
    g_auto(GStrv) operands = options_parse(argv, &usage, (const GOptionEntry *[]){NULL}, error);
    return operands && fail(error, "%s is not built yet", argv[0]);
}
