/* The first byte is a request's kind, and the rest its body. */
#include "tests/fuzz/fuzz.h"

#include "common/control.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(GBytes) body = g_bytes_new(data + 1, size - 1);
    g_auto(Request) request = {0};
    g_autoptr(GError) error = NULL;
    bool parsed = request_parse(data[0], body, &request, &error);
    g_assert(parsed == (error == NULL));
    if (parsed && request.kind == CONTROL_RECORD) {
        g_assert(request.target <= TARGET_EVERYTHING);
        g_assert(!request.name || g_utf8_validate(request.name, -1, NULL));
    }
    for (uint32_t i = 0; parsed && i < request.site.value_count; i++) {
        const ProbeOperand *value = &request.site.values[i];
        g_assert(i < MAX_PROBE_VALUES && value->size_bytes >= 1 && value->size_bytes <= 8);
        g_assert(value->kind != OPERAND_REGISTER || value->base < OPERAND_PROBED_ADDRESS);
    }
    g_assert(!parsed || request.kind != CONTROL_SITE ||
             (request.site.name && request.site.role <= PROBE_PHASE));
    return 0;
}
