#include "cli/record/places/scope.h"

#include "common/fd.h"
#include "symbolizer/debug_open.h"

static void scope_binary_free(ScopeBinary *binary)
{
    fd_clear(&binary->held.fd);
    g_clear_pointer(&binary->links, links_free);
    g_free(binary->path);
    g_free(binary->root);
    g_free(binary);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScopeBinary, scope_binary_free)

Scope *scope_new(GError **error)
{
    Reader *reader = reader_new(error);
    if (!reader)
        return NULL;
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){reader, g_ptr_array_new_with_free_func((GDestroyNotify)scope_binary_free)};
    return scope;
}

void scope_free(Scope *scope)
{
    reader_free(scope->reader);
    g_ptr_array_unref(scope->binaries);
    g_free(scope);
}

static char *locate_debug_file(const char *name, void *context)
{
    const ScopeBinary *binary = context;
    return g_path_is_absolute(name) ? g_strconcat(binary->root ?: "", name, NULL) : NULL;
}

ScopeBinary *scope_add(Scope *scope, int fd, const char *path, const char *root)
{
    g_autoptr(ScopeBinary) binary = g_new0(ScopeBinary, 1);
    struct stat status;
    binary->held.fd = fd;
    if (fd < 0 || fstat(fd, &status) < 0)
        return NULL;
    for (size_t i = 0; i < scope->binaries->len; i++) {
        ScopeBinary *known = scope->binaries->pdata[i];
        if (known->device == status.st_dev && known->inode == status.st_ino)
            return known;
    }
    binary->path = g_strdup(path);
    binary->root = g_strdup(root);
    binary->device = status.st_dev;
    binary->inode = status.st_ino;
    binary->held.names =
        (ReaderFile){.ran_as = binary->path, .locate = locate_debug_file, .context = binary};
    binary->links = reader_read_links(scope->reader, &binary->held);
    if (!binary->links)
        return NULL;
    g_ptr_array_add(scope->binaries, binary);
    return g_steal_pointer(&binary);
}

ScopeBinary *scope_add_path(Scope *scope, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real ? scope_add(scope, debug_open_directly(real, NULL), real, NULL) : NULL;
}
