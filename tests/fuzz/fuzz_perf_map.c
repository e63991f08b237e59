/* A perf map that is read as it grows must say what it says when it is read whole. */
#include "tests/fuzz/fuzz.h"

#include "common/fd.h"
#include "symbolizer/worker/perf_map.h"

#include <sys/mman.h>

static void append_and_read(PerfMap *map, int fd, const uint8_t *data, size_t size)
{
    bool done = write(fd, data, size) == (ssize_t)size && perf_map_update(map, fd, NULL);
    g_assert(done);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd fd = memfd_create("map", 0);
    g_autoptr(PerfMap) grown = perf_map_new();
    g_autoptr(PerfMap) whole = perf_map_new();
    append_and_read(grown, fd, data, size / 2);
    append_and_read(grown, fd, data + size / 2, size - size / 2);
    append_and_read(whole, fd, data, 0);

    for (uint64_t address = 0; address < 0x200; address += 0x1f) {
        g_autoptr(Location) a = perf_map_resolve(grown, address, ROLE_CALLER);
        g_autoptr(Location) b = perf_map_resolve(whole, address, ROLE_CALLER);
        g_assert_cmpstr(g_array_index(a->frames, Frame, 0).function, ==,
                        g_array_index(b->frames, Frame, 0).function);
    }
    return 0;
}
