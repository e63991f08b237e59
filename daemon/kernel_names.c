#include "daemon/kernel_names.h"

#include "bpf/records.h"

#include <bpf/bpf.h>

/* The kernel writes "name+0x12/0x80 [module]", or the bare pointer if it has no name for it. */
static Location *resolve(int program_fd, uint64_t text_start, AddressQuery query)
{
    uint64_t address = query.address - (query.role == ROLE_CALLER);
    KernelName name = {.pointer = text_start + address};
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &name, .ctx_size_in = sizeof name);
    bpf_prog_test_run_opts(program_fd, &run);

    Location *location = location_new();
    Frame frame = {0};
    const char *plus = strchr(name.text, '+');
    if (plus && strchr(plus, '/')) {
        location->function_start = address - strtoull(plus + 1, NULL, 16);
        frame.symbol = g_strndup(name.text, plus - name.text);
        frame.function = g_strndup(name.text, strcspn(name.text, ".+")); /* as in f.isra.0 */
    }
    g_array_append_val(location->frames, frame);
    return location;
}

Symbols *kernel_names_resolve(int program_fd, uint64_t text_start, const AddressQuery *addresses,
                              size_t count)
{
    Symbols *symbols = symbols_new();
    symbols->level = SYMBOLS_FUNCTIONS;
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(symbols->locations, resolve(program_fd, text_start, addresses[i]));
    return symbols;
}
