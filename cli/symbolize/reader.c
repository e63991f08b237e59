#include "cli/symbolize/reader.h"

#include "cli/caller.h"
#include "common/error.h"
#include "symbolizer/client/worker.h"
#include "symbolizer/debug_open.h"

#include <fcntl.h>

struct Reader {
    sd_event *loop;
    Worker *worker;
    uint64_t last_key;
};

typedef struct {
    const ReaderFile *file;
    const HeldFile *held; /* may be NULL */
    GBytes *result;
    GError **error;
    bool done;
} Call;

Reader *reader_new(GError **error)
{
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    reader->loop = loop_new();
    reader->worker = worker_new(reader->loop, WORKER_ORDINARY, error);
    return reader->worker ? g_steal_pointer(&reader) : NULL;
}

void reader_free(Reader *reader)
{
    g_clear_pointer(&reader->worker, worker_free);
    sd_event_unref(reader->loop);
    g_free(reader);
}

static int open_for_call(const char *name, void *context)
{
    const Call *call = context;
    const ReaderFile *file = call->file;
    if (!name && call->held)
        return fcntl(call->held->fd, F_DUPFD_CLOEXEC, 0);
    g_autoptr(CallerRights) rights = caller_rights_take(NULL);
    g_autofree char *path = !name          ? g_strdup(file->path)
                            : file->locate ? file->locate(name, file->context)
                                           : NULL;
    return rights && path && g_path_is_absolute(path) ? debug_open_directly(path, NULL) : -1;
}

static void on_done(GBytes *result, const GError *error, void *context)
{
    Call *call = context;
    call->done = true;
    if (result)
        call->result = g_bytes_ref(result);
    else
        fail(call->error, "%s", error ? error->message : "it is empty");
}

static GBytes *make_call(Reader *reader, Call call, WorkerRequest request)
{
    request.file_key = call.held ? call.held->key : reader->last_key;
    request.format = FORMAT_ELF;
    request.path = call.file->ran_as;
    request.open = open_for_call;
    request.done = on_done;
    request.context = &call;
    worker_request(reader->worker, &request);
    while (!call.done)
        if (sd_event_run(reader->loop, UINT64_MAX) < 0)
            worker_cancel_all(reader->worker);
    return call.result;
}

static GBytes *ask(Reader *reader, const ReaderFile *file, WorkerRequest request, GError **error)
{
    return make_call(reader, (Call){.file = file, .error = error}, request);
}

static GBytes *ask_about_held(Reader *reader, HeldFile *file, WorkerRequest request, GError **error)
{
    if (!file->key)
        file->key = ++reader->last_key;
    return make_call(reader, (Call){.file = &file->names, .held = file, .error = error}, request);
}

Description *reader_describe(Reader *reader, const char *path)
{
    g_autoptr(GBytes) result = ask(reader, &(ReaderFile){.path = path, .ran_as = path},
                                   (WorkerRequest){.kind = WORKER_DESCRIBE}, NULL);
    g_autoptr(Description) description = result ? description_decode(result, NULL) : NULL;
    return description && description->recognized ? g_steal_pointer(&description) : NULL;
}

Symbols *reader_symbolize(Reader *reader, const ReaderFile *file, const GArray *addresses,
                          GError **error)
{
    reader->last_key++;
    g_autoptr(Symbols) all = symbols_new();
    do {
        size_t first = all->locations->len;
        WorkerRequest request = {
            .kind = WORKER_SYMBOLIZE,
            .addresses = addresses->len ? &g_array_index(addresses, AddressQuery, first) : NULL,
            .address_count = MIN(addresses->len - first, WORKER_MAX_ADDRESSES),
        };
        g_autoptr(GBytes) result = ask(reader, file, request, error);
        g_autoptr(Symbols) some =
            result ? symbols_decode(result, request.address_count, error) : NULL;
        if (!some)
            return NULL;
        all->level = some->level;
        g_free(all->missing_file);
        all->missing_file = g_steal_pointer(&some->missing_file);
        g_ptr_array_extend_and_steal(all->locations, g_ptr_array_ref(some->locations));
    } while (all->locations->len < addresses->len);
    return g_steal_pointer(&all);
}

GBytes *reader_read_code(Reader *reader, const ReaderFile *file, bool is_again, uint64_t address,
                         GError **error)
{
    reader->last_key += !is_again;
    const AddressQuery query = {address, ROLE_LEAF};
    return ask(reader, file,
               (WorkerRequest){.kind = WORKER_CODE, .addresses = &query, .address_count = 1},
               error);
}

Links *reader_read_links(Reader *reader, HeldFile *file)
{
    g_autoptr(GBytes) result =
        ask_about_held(reader, file, (WorkerRequest){.kind = WORKER_LINKS}, NULL);
    return result ? links_decode(result) : NULL;
}

PlaceAnswer *reader_find_places(Reader *reader, HeldFile *file, const PlaceQuestion *question,
                                GError **error)
{
    const WorkerRequest request = {.kind = WORKER_PLACES,
                                   .question = place_question_encode(question)};
    g_autoptr(GBytes) result = ask_about_held(reader, file, request, error);
    return result ? place_answer_decode(result, error) : NULL;
}
