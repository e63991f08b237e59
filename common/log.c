#include "common/log.h"

#include "common/text.h"

#include <errno.h>
#include <stdio.h>

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = text_printable(message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}
