/* The one error convention: a function that can fail returns false, NULL or -1 and sets a GError.
 *
 * A message is one line, "cause; remedy", and gains context through g_prefix_error() on its way up.
 */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define PROFD_ERROR (g_quark_from_static_string("profd"))

typedef enum {
    PROFD_ERROR_FAILED, /* exit status 1 */
    PROFD_ERROR_USAGE,  /* a wrong call: exit status 2 */
} ProfdError;

void error_set(GError **error, ProfdError code, int errno_value, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The false is in the caller's sight, for the sake of static analysis. */
static inline bool error_result(void)
{
    return false;
}

/* Each sets *error and gives false. fail_errno() appends ": " and the text of errno. */
#define fail(error, ...) (error_set(error, PROFD_ERROR_FAILED, 0, __VA_ARGS__), error_result())
#define fail_usage(error, ...) (error_set(error, PROFD_ERROR_USAGE, 0, __VA_ARGS__), error_result())
#define fail_errno(error, ...)                                                                     \
    (error_set(error, PROFD_ERROR_FAILED, errno, __VA_ARGS__), error_result())

int error_exit_status(const GError *error);
