/* Any file is refused, or answers each question with sites that lie in it and that a client
 * accepts. */
#include "tests/fuzz/fuzz.h"

#include "common/fd.h"
#include "symbolizer/places/finder.h"
#include "symbolizer/worker/read_links.h"

#include <sys/mman.h>

enum {
    FUNCTIONS_TRIED = 32,
    FILES_TRIED = 2,
    LINES_TRIED = 40,
};

static void check(PlaceFinder *finder, const PlaceQuestion *question, size_t size_bytes)
{
    g_autoptr(PlaceAnswer) answer = place_finder_answer(finder, question);
    for (size_t i = 0; i < answer->sites->len; i++)
        g_assert_true(g_array_index(answer->sites, ProbeSite, i).offset < size_bytes);
    g_autoptr(GBytes) bytes = place_answer_encode(answer);
    g_autoptr(PlaceAnswer) decoded = place_answer_decode(bytes, NULL);
    g_assert_true(decoded || answer->names->len > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd fd = memfd_create("binary", MFD_CLOEXEC);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autoptr(Links) links = read_links(fd, "/binary", NULL);
    g_autoptr(Symbolizer) symbolizer = links ? symbolizer_new(fd, "/binary", NULL, NULL) : NULL;
    if (!symbolizer)
        return 0;
    g_autoptr(PlaceFinder) finder = place_finder_new(symbolizer);
    check(finder, &(PlaceQuestion){.task = FIND_MARKS, .text = ""}, size);
    for (uint32_t id = 0; id < FUNCTIONS_TRIED; id++)
        check(
            finder,
            &(PlaceQuestion){
                .task = id % 2 ? FIND_FRAMES : FIND_ENTRIES, .text = "", .ids = &id, .id_count = 1},
            size);
    g_autoptr(PlaceAnswer) files =
        place_finder_answer(finder, &(PlaceQuestion){.task = LIST_FILES, .text = ""});
    for (size_t i = 0; i < MIN(files->names->len, FILES_TRIED); i++)
        for (uint32_t line = 1 + size % 3; line < LINES_TRIED; line += 3)
            check(finder,
                  &(PlaceQuestion){.task = FIND_LINE,
                                   .text = g_array_index(files->names, PlaceName, i).name,
                                   .line = line},
                  size);
    return 0;
}
