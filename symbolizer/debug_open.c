#include "symbolizer/debug_open.h"

#include "symbolizer/symbolizer.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <sys/stat.h>

#define LOAD(library, function) ((__typeof__(function) *)dlsym(library, #function))

bool debug_servers_are_set(void)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    return servers && *servers;
}

/* The library is loaded on demand: it brings in curl and some thirty more, which would slow the
 * start of every profctl command. */
int debug_download(const char *build_id, char **path)
{
    void *library = debug_servers_are_set() ? dlopen(DEBUGINFOD_SONAME, RTLD_NOW) : NULL;
    debuginfod_client *client = library ? LOAD(library, debuginfod_begin)() : NULL;
    if (!client)
        return -1;
    int fd =
        LOAD(library, debuginfod_find_debuginfo)(client, (const unsigned char *)build_id, 0, path);
    LOAD(library, debuginfod_end)(client);
    return MAX(fd, -1);
}

int debug_open_directly(const char *path, G_GNUC_UNUSED void *context)
{
    if (g_str_has_prefix(path, DEBUGINFOD_PREFIX))
        return debug_download(path + strlen(DEBUGINFOD_PREFIX), NULL);

    /* The binary chooses the path, and merely opening a device or a pipe can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
