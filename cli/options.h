/* Reads a verb's command line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *operands; /* for the usage line, such as "FILE|FUNCTION" */
    const char *summary;
    const char *examples; /* printed after the options; may be NULL */
    int min_operands;
    int max_operands;
    bool options_first; /* all that follows the first operand is an operand */
} Usage;

/* Takes options from each table in `tables`, which ends in NULL, and gives the operands. --help
 * prints and exits. Use G_OPTION_ARG_FILENAME for text, which takes bytes in any locale. */
GStrv options_parse(char **argv, const Usage *usage, const GOptionEntry *const *tables,
                    GError **error);

/* The value of an option such as --limit, which counts `things`, and where 0 stands for all. Both
 * of these leave their result as it is if `text` is NULL. */
bool option_parse_limit(const char *option, const char *things, const char *text, int *limit,
                        GError **error);
/* "5", "0.5" or "5%". `most` may be INFINITY. */
bool option_parse_percent(const char *option, const char *text, double most, double *percent,
                          GError **error);
