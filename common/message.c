#include "common/message.h"

#include "common/error.h"
#include "common/fd.h"

#include <sys/socket.h>

/* Raise it when a message's layout changes. */
static const uint32_t protocol_version = 0x70660001;

typedef struct {
    uint32_t version;
    uint32_t kind;
} Header;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
} Rights;

bool message_send(int socket, uint32_t kind, GVariant *body, const int *fds, size_t fd_count,
                  GError **error)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(body ? body : g_variant_new("()"));
    Header header = {protocol_version, kind};
    struct iovec parts[] = {
        {&header, sizeof header},
        {(void *)g_variant_get_data(value), g_variant_get_size(value)},
    };
    if (parts[1].iov_len > MESSAGE_MAX_BYTES || fd_count > MESSAGE_MAX_FDS)
        return fail(error, "a message is past the limit of %d bytes and %d descriptors",
                    MESSAGE_MAX_BYTES, MESSAGE_MAX_FDS);

    Rights rights = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    if (fd_count > 0) {
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        memcpy(rights.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    if (TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0)
        return fail_errno(error, "cannot send a message");
    return true;
}

Message *message_receive(int socket, GError **error)
{
    Header header;
    g_autofree char *body = g_malloc(MESSAGE_MAX_BYTES);
    struct iovec parts[] = {{&header, sizeof header}, {body, MESSAGE_MAX_BYTES}};
    Rights rights;
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = G_N_ELEMENTS(parts),
                            .msg_control = &rights,
                            .msg_controllen = sizeof rights};
    /* A peer that hangs up without reading all resets the stream, ahead of its last words. */
    ssize_t size;
    do
        size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    if (size < 0) {
        fail_errno(error, "cannot receive a message");
        return NULL;
    }

    g_autoptr(Message) message = g_new0(Message, 1);
    const struct cmsghdr *control = CMSG_FIRSTHDR(&packet);
    if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS) {
        message->fd_count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(message->fds, CMSG_DATA(control), message->fd_count * sizeof(int));
    }
    if (size == 0)
        return NULL;
    if (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
        fail(error, "a message is past the limit of %d bytes and %d descriptors", MESSAGE_MAX_BYTES,
             MESSAGE_MAX_FDS);
        return NULL;
    }
    if ((size_t)size < sizeof header || header.version != protocol_version) {
        fail(error, "a message is not from this release of profd; restart profd after an upgrade");
        return NULL;
    }
    message->kind = header.kind;
    message->body = g_bytes_new(body, size - sizeof header);
    return g_steal_pointer(&message);
}

void message_free(Message *message)
{
    for (size_t i = 0; i < message->fd_count; i++)
        fd_clear(&message->fds[i]);
    g_bytes_unref(message->body);
    g_free(message);
}

GVariant *message_decode(GBytes *bytes, const char *type)
{
    g_autoptr(GVariant) value =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, false));
    return g_variant_is_normal_form(value) ? g_steal_pointer(&value) : NULL;
}
