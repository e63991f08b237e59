/* What a worker may answer. Whatever decodes must encode to something that decodes again. */
#include "tests/fuzz/fuzz.h"

#include "symbolizer/client/function_code.h"
#include "symbolizer/client/links.h"
#include "symbolizer/client/place_answer.h"
#include "symbolizer/client/results.h"

static void try_code(GBytes *packed)
{
    g_autoptr(FunctionCode) code = function_code_unpack(packed, NULL);
    g_autoptr(GBytes) again = code ? function_code_pack(code, NULL) : NULL;
    g_autoptr(FunctionCode) unpacked = again ? function_code_unpack(again, NULL) : NULL;
    g_assert(!again || unpacked);
}

static void try_places(GBytes *bytes)
{
    g_autoptr(PlaceAnswer) answer = place_answer_decode(bytes, NULL);
    g_autoptr(GBytes) again = answer ? place_answer_encode(answer) : NULL;
    g_autoptr(PlaceAnswer) decoded = again ? place_answer_decode(again, NULL) : NULL;
    g_assert(!answer || decoded);
}

static void try_links(GBytes *bytes)
{
    g_autoptr(Links) links = links_decode(bytes);
    g_autoptr(GBytes) again = links ? links_encode(links) : NULL;
    g_autoptr(Links) decoded = again ? links_decode(again) : NULL;
    g_assert(!links || decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(Description) description = description_decode(bytes, NULL);
    if (description) {
        g_autoptr(GBytes) again = description_encode(description);
        g_assert(g_bytes_equal(again, bytes));
    }
    for (size_t count = 0; count < 3; count++) {
        g_autoptr(Symbols) symbols = symbols_decode(bytes, count, NULL);
        g_autoptr(GBytes) again = symbols ? symbols_encode(symbols) : NULL;
        g_autoptr(Symbols) decoded = again ? symbols_decode(again, count, NULL) : NULL;
        g_assert(!symbols || decoded);
    }
    try_code(bytes);
    try_places(bytes);
    try_links(bytes);
    return 0;
}
