/* Any file is refused, or gives every address a well-formed location. The file also stands in for
 * each of its own companions, which reaches the readers of .dwo files and packages. */
#include "tests/fuzz/fuzz.h"

#include "common/fd.h"
#include "symbolizer/names.h"
#include "symbolizer/symbolizer.h"

#include <sys/mman.h>

#define ADDRESS_LIMIT 0x1000
#define ADDRESS_STEP 23

static int open_same_file(G_GNUC_UNUSED const char *path, void *fd)
{
    return dup(*(int *)fd);
}

static void check(Symbolizer *symbolizer, uint64_t address)
{
    g_autoptr(Location) location = symbolizer_resolve(symbolizer, address, ROLE_LEAF);
    g_assert_true(location->frames->len > 0 && location->function_start <= address);
    for (size_t i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        g_assert_true(frame->inlined == (i + 1 < location->frames->len));
        g_assert_true(frame->file || frame->line == 0);
        g_assert_true(!frame->function || strlen(frame->function) <= NAME_MAX_BYTES);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd fd = memfd_create("binary", MFD_CLOEXEC);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    DebugFiles files = {.open = open_same_file, .context = &fd};
    g_autoptr(Symbolizer) symbolizer =
        symbolizer_new(fd, size % 8 == 1 ? "[vdso]" : "/binary", &files, NULL);
    for (uint64_t address = 0; symbolizer && address < ADDRESS_LIMIT; address += ADDRESS_STEP)
        check(symbolizer, address);
    return 0;
}
