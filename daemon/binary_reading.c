#include "daemon/binary_private.h"

#include "common/clock.h"
#include "common/message.h"
#include "daemon/kernel_names.h"

typedef struct {
    Binary *binary;
    size_t count;
    SymbolsHandler handler;
    void *context;
    CodeHandler code_handler;
    uint64_t code_address;
} Job;

static const UnwindRule no_rule = {.kind = RULE_NONE};
static const UnwindRule frame_pointer_rule = {.kind = RULE_FRAME_POINTER};

static int open_for_job(const char *path, void *context)
{
    const Job *job = context;
    return binary_open_for_worker(job->binary, path);
}

static void submit(Worker *worker, WorkerMessage kind, const AddressQuery *addresses, Job job,
                   void (*done)(GBytes *, const GError *, void *))
{
    const Binary *binary = binary_ref(job.binary);
    worker_request(worker, &(WorkerRequest){
                               .kind = kind,
                               .file_key = binary->module.key,
                               .format = binary->format,
                               .path = binary->module.path,
                               .addresses = addresses,
                               .address_count = job.count,
                               .open = open_for_job,
                               .done = done,
                               .context = g_memdup2(&job, sizeof job),
                           });
}

static void set_problem(Binary *binary, const char *problem)
{
    if (!binary->problem)
        binary->problem = g_strdup(problem);
}

/* What was read from a file that changed meanwhile may be of either version. */
static bool can_trust(Binary *binary, GBytes *result)
{
    if (binary_was_written(binary))
        set_problem(binary, "it was overwritten before profd had read it");
    return result && !binary->problem;
}

static void on_description(GBytes *result, const GError *failure, void *context)
{
    g_autofree Job *job = context;
    g_autoptr(Binary) binary = job->binary;
    g_autoptr(GError) error = NULL;
    if (can_trust(binary, result))
        binary->description = description_decode(result, &error);
    if (failure || error)
        set_problem(binary, (failure ? failure : error)->message);

    if (binary->description && binary->format == FORMAT_ELF) {
        binary->module.build_id = binary->description->build_id;
        /* Anyone can copy a binary's headers, but not its owner and its change time. And a copy
         * that could not be read must not leave a later one without names. */
        binary->module.identity = g_strdup_printf(
            "%s-%u-%" G_GINT64_FORMAT, message_optional(binary->description->identity),
            binary->status.st_uid, timespec_ns(binary->status.st_ctim));
    }
    binary->description_reading = READING_OVER;
    binary->readers->on_ready(binary, binary->readers->context);
}

/* A binary without a table can still have names. */
static void on_table(GBytes *result, const GError *failure G_GNUC_UNUSED, void *context)
{
    g_autofree Job *job = context;
    g_autoptr(Binary) binary = job->binary;
    if (result && !binary_was_written(binary))
        binary->table = unwind_table_new(result, NULL);
    binary->table_reading = READING_OVER;
    binary->readers->on_ready(binary, binary->readers->context);
}

bool binary_await_description(Binary *binary)
{
    if (binary->description_reading == READING_NOT_ASKED) {
        binary->description_reading = binary->problem ? READING_OVER : READING_UNDER_WAY;
        if (!binary->problem)
            submit(binary->readers->tables, WORKER_DESCRIBE, NULL, (Job){.binary = binary},
                   on_description);
    }
    return binary->description_reading == READING_OVER;
}

bool binary_await_table(Binary *binary)
{
    if (binary->table_reading == READING_NOT_ASKED && binary_await_description(binary)) {
        bool readable = binary->description && binary->description->recognized;
        binary->table_reading = readable ? READING_UNDER_WAY : READING_OVER;
        if (readable)
            submit(binary->readers->tables, WORKER_TABLE, NULL, (Job){.binary = binary}, on_table);
    }
    return binary->table_reading == READING_OVER;
}

const ModuleInfo *binary_module(const Binary *binary)
{
    return &binary->module;
}

Binary *binary_of_module(const ModuleInfo *module)
{
    G_STATIC_ASSERT(offsetof(Binary, module) == 0);
    return (Binary *)module;
}

uint64_t binary_address(const Binary *binary, uint64_t file_offset)
{
    const GArray *segments = binary->description ? binary->description->segments : NULL;
    for (size_t i = 0; segments && i < segments->len; i++) {
        const CodeSegment *segment = &g_array_index(segments, CodeSegment, i);
        if (file_offset - segment->file_offset <= segment->size_bytes)
            return file_offset - segment->file_offset + segment->address;
    }
    /* A kernel pointer must not reach the store. */
    return binary->format == FORMAT_KALLSYMS ? 0 : file_offset;
}

bool binary_mapped_address(const Binary *binary, uint64_t file_offset, uint64_t size_bytes,
                           uint64_t *address)
{
    const GArray *segments = binary->description ? binary->description->segments : NULL;
    for (size_t i = 0; segments && i < segments->len; i++) {
        const CodeSegment *segment = &g_array_index(segments, CodeSegment, i);
        *address = file_offset - segment->file_offset + segment->address;
        if (segment->file_offset < file_offset + size_bytes &&
            file_offset < segment->file_offset + segment->size_bytes)
            return true;
    }
    return false;
}

bool binary_is_generated(const Binary *binary)
{
    return binary->format == FORMAT_PERF_MAP ||
           (binary->description && !binary->description->recognized);
}

static const UnwindRule *rule_without_table(const Binary *binary)
{
    return binary_is_generated(binary) ? &frame_pointer_rule : &no_rule;
}

const UnwindRule *binary_rule(const Binary *binary, uint64_t file_offset, const UnwindTable **table)
{
    *table = binary->table;
    return *table ? unwind_table_find(*table, file_offset) : rule_without_table(binary);
}

void binary_load_table(Binary *binary, KernelTables *tables, const FileKey *file)
{
    if (!binary_has_key(binary, file))
        return;

    static const UnwindRow only_row = {0};
    TableContents contents = {&only_row, 1, rule_without_table(binary), 1};
    if (binary->table) {
        contents.rows = unwind_table_rows(binary->table, &contents.row_count);
        contents.rules = unwind_table_rules(binary->table, &contents.rule_count);
    }
    kernel_tables_bind(tables, file, &contents, &binary->loaded);
}

static void on_symbols(GBytes *result, const GError *failure, void *context)
{
    g_autofree Job *job = context;
    g_autoptr(Binary) binary = job->binary;
    g_autoptr(GError) error = NULL;
    g_autoptr(Symbols) symbols =
        can_trust(binary, result) ? symbols_decode(result, job->count, &error) : NULL;
    const char *reason = failure ? failure->message : error ? error->message : NULL;

    /* A perf map may yet be written, so its absence is not held against it. */
    g_autofree char *no_map = NULL;
    if (binary->format == FORMAT_PERF_MAP && binary->fd < 0)
        reason = no_map = g_strdup_printf("its process wrote no %s", binary->perf_map_path);
    else if (reason && binary->format == FORMAT_ELF)
        set_problem(binary, reason);
    job->handler(symbols, binary->problem ? binary->problem : reason, job->context);
}

static void name_kernel_addresses(const Binary *binary, const AddressQuery *addresses, size_t count,
                                  SymbolsHandler handler, void *context)
{
    const CodeSegment *text = (CodeSegment *)binary->description->segments->data;
    g_autoptr(Symbols) symbols =
        kernel_names_resolve(binary->readers->kernel_names_fd, text->file_offset, addresses, count);
    handler(symbols, NULL, context);
}

void binary_symbolize(Binary *binary, const AddressQuery *addresses, size_t count,
                      SymbolsHandler handler, void *context)
{
    if (binary->problem)
        handler(NULL, binary->problem, context);
    else if (binary->format == FORMAT_KALLSYMS && binary->description->segments->len > 0)
        name_kernel_addresses(binary, addresses, count, handler, context);
    else
        submit(binary->readers->symbols, WORKER_SYMBOLIZE, addresses,
               (Job){.binary = binary, .count = count, .handler = handler, .context = context},
               on_symbols);
}

bool binary_has_code(const Binary *binary)
{
    return binary->format == FORMAT_ELF && !binary->problem && binary->description &&
           binary->description->recognized;
}

/* A function that cannot be read is not held against its binary. The answer is copied, since it is
 * a mapping, of which a process can have only so many. */
static void on_code(GBytes *result, const GError *failure G_GNUC_UNUSED, void *context)
{
    g_autofree Job *job = context;
    g_autoptr(Binary) binary = job->binary;
    bool is_sound = can_trust(binary, result) &&
                    code_extent_holds(function_code_extent(result), job->code_address);
    g_autoptr(GBytes) packed =
        is_sound ? g_bytes_new(g_bytes_get_data(result, NULL), g_bytes_get_size(result)) : NULL;
    job->code_handler(packed, job->context);
}

void binary_read_code(Binary *binary, uint64_t address, CodeHandler handler, void *context)
{
    const Job job = {.binary = binary,
                     .count = 1,
                     .context = context,
                     .code_handler = handler,
                     .code_address = address};
    submit(binary->readers->symbols, WORKER_CODE, &(AddressQuery){address, ROLE_LEAF}, job,
           on_code);
}
