#include "common/error.h"

void error_set(GError **error, ProfdError code, int errno_value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (errno_value != 0)
        g_set_error(error, PROFD_ERROR, code, "%s: %s", message, g_strerror(errno_value));
    else
        g_set_error_literal(error, PROFD_ERROR, code, message);
}

int error_exit_status(const GError *error)
{
    bool wrong_call =
        g_error_matches(error, PROFD_ERROR, PROFD_ERROR_USAGE) || error->domain == G_OPTION_ERROR;
    return wrong_call ? 2 : 1;
}
