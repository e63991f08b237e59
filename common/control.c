#include "common/control.h"

#include "common/error.h"
#include "common/probe_message.h"
#include "common/text.h"

#include <sys/socket.h>
#include <sys/un.h>

#define RECORD_TYPE "(uuuubayayay)"

void request_clear(Request *request)
{
    g_clear_pointer(&request->name, g_free);
    g_clear_pointer(&request->command, g_free);
    g_clear_pointer(&request->binary_path, g_free);
    probe_site_clear(&request->site);
}

bool request_send(int socket, const Request *request, const int *fds, size_t fd_count,
                  GError **error)
{
    GVariant *body = NULL;
    if (request->kind == CONTROL_RECORD || request->kind == CONTROL_NEXT_RUN) {
        g_autofree char *command = g_strndup(request->command, MAX_COMMAND_BYTES);
        body = g_variant_new("(uuuub^ay^ay^ay)", request->target, request->frequency_hz,
                             request->owner_uid, request->launcher_pid, request->off_cpu,
                             message_optional(request->name), message_optional(command),
                             request->event->name);
    } else if (request->kind == CONTROL_DELETE) {
        body = g_variant_new_int64(request->recording_id);
    } else if (request->kind == CONTROL_BINARY) {
        body = g_variant_new_bytestring(request->binary_path);
    } else if (request->kind == CONTROL_SITE) {
        body = probe_site_encode(&request->site);
    }
    return message_send(socket, request->kind, body, fds, fd_count, error);
}

bool recording_name_check(const char *name, GError **error)
{
    if (strlen(name) > MAX_NAME_BYTES)
        return fail_usage(error, "the name is longer than %d bytes; shorten it", MAX_NAME_BYTES);
    if (name[strspn(name, G_CSET_DIGITS)] == '\0')
        return fail_usage(error, "the name '%s' would be taken for an id; put a letter in it",
                          name);
    g_autofree char *printable = text_printable(name);
    if (!g_str_equal(name, printable))
        return fail_usage(error, "the name '%s' is not plain UTF-8 text; choose another",
                          printable);
    return true;
}

static bool parse_record(GVariant *body, Request *request, GError **error)
{
    uint32_t target;
    gboolean off_cpu;
    const char *name, *command, *event;
    g_variant_get(body, "(uuuub^&ay^&ay^&ay)", &target, &request->frequency_hz, &request->owner_uid,
                  &request->launcher_pid, &off_cpu, &name, &command, &event);
    request->event = sampled_event_find(event, NULL);
    if (target > TARGET_EVERYTHING || !request->event ||
        (off_cpu && request->event != CLOCK_EVENT) || strlen(command) > MAX_COMMAND_BYTES)
        return fail(error, "the request is malformed");
    request->target = target;
    request->off_cpu = off_cpu;
    request->name = message_dup_optional(name);
    request->command = message_dup_optional(command);
    return !request->name || recording_name_check(request->name, error);
}

bool request_parse(uint32_t kind, GBytes *body, Request *request, GError **error)
{
    static const char *const types[] = {
        [CONTROL_RECORD] = RECORD_TYPE, [CONTROL_STOP] = "()",   [CONTROL_STATUS] = "()",
        [CONTROL_DELETE] = "x",         [CONTROL_VACUUM] = "()", [CONTROL_NEXT_RUN] = RECORD_TYPE,
        [CONTROL_LAST_RUN] = "()",      [CONTROL_BINARY] = "ay", [CONTROL_SITE] = PROBE_SITE_TYPE,
    };
    g_autoptr(GVariant) value =
        kind < G_N_ELEMENTS(types) && types[kind] ? message_decode(body, types[kind]) : NULL;
    if (!value)
        return fail(error, "the request is malformed");
    request->kind = kind;
    if (kind == CONTROL_DELETE)
        request->recording_id = g_variant_get_int64(value);
    if (kind == CONTROL_BINARY)
        request->binary_path = g_strndup(g_variant_get_bytestring(value), MAX_PROBE_TEXT_BYTES);
    if (kind == CONTROL_SITE)
        return probe_site_decode(value, &request->site) || fail(error, "the request is malformed");
    return !g_variant_is_of_type(value, G_VARIANT_TYPE(RECORD_TYPE)) ||
           parse_record(value, request, error);
}

void daemon_status_clear(DaemonStatus *status)
{
    g_clear_pointer(&status->store_path, g_free);
    g_clear_pointer(&status->problems, g_strfreev);
}

GVariant *daemon_status_encode(const DaemonStatus *status)
{
    GVariant *figures =
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &status->figures, sizeof status->figures, 1);
    return g_variant_new("(@ay^ay^aay)", figures, status->store_path, status->problems);
}

bool daemon_status_decode(GBytes *body, DaemonStatus *status, GError **error)
{
    g_autoptr(GVariant) value = message_decode(body, "(ayayaay)");
    g_autoptr(GVariant) figures = NULL;
    if (value)
        g_variant_get(value, "(@ay^ay^aay)", &figures, &status->store_path, &status->problems);
    if (!figures || g_variant_get_size(figures) != sizeof status->figures)
        return fail(error, "profd's status is malformed; restart profd after an upgrade");
    g_variant_store(figures, &status->figures);
    return true;
}

bool control_address(const char *path, struct sockaddr_un *address, GError **error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (g_strlcpy(address->sun_path, path, sizeof address->sun_path) >= sizeof address->sun_path)
        return fail(error, "the socket's path %s is longer than %zu bytes; choose a shorter one",
                    path, sizeof address->sun_path - 1);
    return true;
}
