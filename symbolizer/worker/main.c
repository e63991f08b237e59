/* profd-symbolizer: the only process of the daemon's that parses binaries. See protocol.h. */
#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"
#include "common/message.h"
#include "common/programs.h"
#include "symbolizer/unwind/build.h"
#include "symbolizer/worker/describe.h"
#include "symbolizer/worker/kallsyms.h"
#include "symbolizer/worker/open_files.h"
#include "symbolizer/worker/read_links.h"
#include "symbolizer/worker/sandbox.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    IDLE_CHECK_MS = 10000,
    LARGE_RESULT_BYTES = 1 << 20,
};

static int ask_for_file(const char *path, void *context G_GNUC_UNUSED)
{
    if (!message_send(PROGRAM_SOCKET_FD, WORKER_OPEN, g_variant_new_bytestring(path), NULL, 0,
                      NULL))
        return -1;
    g_autoptr(Message) reply = message_receive(PROGRAM_SOCKET_FD, NULL);
    return reply && reply->fd_count == 1 ? g_steal_fd(&reply->fds[0]) : -1;
}

static GBytes *encode_and_free(Description *description)
{
    g_autoptr(Description) owned = description;
    return owned ? description_encode(owned) : NULL;
}

static GBytes *read_elf(WorkerMessage kind, int fd, GError **error)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!elf) {
        fail(error, "it is not a readable ELF file (%s)", elf_errmsg(-1));
        return NULL;
    }
    GBytes *result = kind == WORKER_TABLE ? unwind_table_build(elf, error)
                                          : encode_and_free(describe_elf(elf, error));
    elf_end(elf);
    return result;
}

static GBytes *answer(OpenFiles *files, const Message *request, GError **error)
{
    g_autoptr(GVariant) body = message_decode(request->body, WORKER_REQUEST_TYPE);
    if (!body || request->fd_count != 1) {
        fail(error, "the request is malformed");
        return NULL;
    }
    RequestedFile file = {.fd = request->fds[0]};
    g_autoptr(GVariant) addresses = NULL;
    g_autoptr(GVariant) question = NULL;
    g_variant_get(body, "(tu^&ay@a(tu)mv)", &file.key, &file.format, &file.path, &addresses,
                  &question);

    if (request->kind == WORKER_SYMBOLIZE) {
        g_autoptr(Symbols) symbols = open_files_symbolize(files, &file, addresses, error);
        return symbols ? symbols_encode(symbols) : NULL;
    }
    if (request->kind == WORKER_CODE)
        return open_files_read_code(files, &file, addresses, error);
    if (request->kind == WORKER_PLACES)
        return open_files_find_places(files, &file, question, error);
    if (request->kind == WORKER_LINKS) {
        g_autoptr(Links) links = read_links(file.fd, file.path, error);
        return links ? links_encode(links) : NULL;
    }
    if (file.format == FORMAT_KALLSYMS)
        return encode_and_free(kallsyms_describe(file.fd, error));
    return read_elf(request->kind, file.fd, error);
}

static bool send_result(GBytes *result, GError **error)
{
    size_t size;
    const void *bytes = g_bytes_get_data(result, &size);
    auto_fd fd = memfd_create("profd-result", MFD_ALLOW_SEALING);
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
        return fail_errno(error, "there is no room for the symbolizer's answer");
    return message_send(PROGRAM_SOCKET_FD, WORKER_DONE, NULL, &fd, 1, error);
}

static Message *next_request(OpenFiles *files)
{
    struct pollfd socket = {.fd = PROGRAM_SOCKET_FD, .events = POLLIN};
    while (open_files_close_idle(files) && poll(&socket, 1, IDLE_CHECK_MS) == 0)
        ;
    return message_receive(PROGRAM_SOCKET_FD, NULL);
}

int main(int argc, char **argv)
{
    int inherited = getpriority(PRIO_PROCESS, 0);
    bool is_urgent = argc > 1 && g_str_equal(argv[1], "--urgent");
    program_set_nice(is_urgent ? inherited : MAX(inherited, 0));

    g_autoptr(GError) error = NULL;
    elf_version(EV_CURRENT);
    auto_fd null = open("/dev/null", O_WRONLY);
    if (!sandbox_enter(&error)) {
        log_message("%s", error->message);
        return 1;
    }
    /* From here on the process may be a crafted binary's, and must not reach a terminal. The
     * lowest free descriptor is the one just closed. */
    close(STDERR_FILENO);
    (void)!dup(null);

    const DebugFiles debug_files = {.open = ask_for_file};
    g_autoptr(OpenFiles) files = open_files_new(&debug_files);
    for (;;) {
        g_autoptr(Message) request = next_request(files);
        if (!request)
            return 0;
        g_autoptr(GBytes) result = answer(files, request, &error);
        if (!result || !send_result(result, &error))
            message_send(PROGRAM_SOCKET_FD, WORKER_FAILED, g_variant_new_bytestring(error->message),
                         NULL, 0, NULL);
        g_clear_error(&error);
        if (result && g_bytes_get_size(result) > LARGE_RESULT_BYTES) {
            g_clear_pointer(&result, g_bytes_unref);
            malloc_trim(0);
        }
    }
}
