#include "common/files.h"

#include "common/clock.h"

#include <linux/magic.h>
#include <sys/vfs.h>

char *file_read(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);

    char *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

const char *text_field(const char *text, const char *key)
{
    for (const char *line = text; line;) {
        if (strncmp(line, key, strlen(key)) == 0)
            return line + strlen(key);
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return NULL;
}

int64_t text_field_number(const char *text, const char *key, int64_t otherwise)
{
    const char *field = text_field(text, key);
    return field ? g_ascii_strtoll(field, NULL, 10) : otherwise;
}

char *fd_link(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

const char *cgroup_mount(void)
{
    static const char *const places[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        struct statfs filesystem;
        if (statfs(places[i], &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC)
            return places[i];
    }
    return NULL;
}

int64_t cgroup_cpu_ns(int fd)
{
    g_autofree char *text = file_read("/proc/self/fd/%d/cpu.stat", fd);
    return text_field_number(text, "usage_usec ", 0) * NS_PER_US;
}
