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
    return 0;
}
