/* Messages between profd's programs: one packet each on a SOCK_SEQPACKET socket, with a kind, a
 * GVariant body and descriptors. A body is safe to read whatever its bytes are.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MESSAGE_MAX_BYTES = 64 << 10,
    MESSAGE_MAX_FDS = 64,
};

typedef struct {
    uint32_t kind;
    GBytes *body;
    int fds[MESSAGE_MAX_FDS];
    size_t fd_count;
} Message;

/* Consumes a floating `body`, which may be NULL. Waits only if the socket is a blocking one. */
bool message_send(int socket, uint32_t kind, GVariant *body, const int *fds, size_t fd_count,
                  GError **error);

/* Waits only if the socket is a blocking one. At the end of the stream, NULL with no error. */
Message *message_receive(int socket, GError **error);

/* Closes the descriptors that are left. */
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Bytes as a value of `type`, or NULL if they are not exactly the encoding of one. */
GVariant *message_decode(GBytes *bytes, const char *type);

/* A string that may be missing travels as a byte string, "^ay", which is then empty. */
static inline const char *message_optional(const char *string)
{
    return string ? string : "";
}

static inline char *message_dup_optional(const char *field)
{
    return *field ? g_strdup(field) : NULL;
}
