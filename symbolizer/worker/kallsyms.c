#include "symbolizer/worker/kallsyms.h"

#include "common/error.h"

#include <stdio.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static uint64_t find_text_start(int fd)
{
    g_autoptr(FILE) stream = fdopen(dup(fd), "r");
    char line[1024];
    while (stream && fgets(line, sizeof line, stream))
        if (g_str_has_suffix(line, " _stext\n"))
            return strtoull(line, NULL, 16);
    return 0;
}

Description *kallsyms_describe(int fd, GError **error)
{
    uint64_t start = find_text_start(fd);
    if (start == 0) {
        fail(error, "the kernel hides its addresses; set kernel.kptr_restrict to 1");
        return NULL;
    }
    Description *description = description_new();
    description->recognized = true;
    CodeSegment text = {start, -start, 0};
    g_array_append_val(description->segments, text);
    return description;
}
