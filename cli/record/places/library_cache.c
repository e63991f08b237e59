#include "cli/record/places/library_cache.h"

#include "common/cursor.h"

#define MAGIC "glibc-ld.so.cache1.1"

enum {
    HEADER_BYTES = 48,
    FLAGS_X86_64 = 0x303,
};

typedef struct {
    uint32_t flags;
    uint32_t name; /* this and the next count from the header */
    uint32_t path;
    uint32_t unused;
    uint64_t hardware;
} Entry;

static const char *string_at(Cursor cache, uint32_t offset)
{
    cache = cursor_after(cache, offset);
    return cursor_string(&cache, cursor_left(&cache));
}

GHashTable *library_cache_read(void)
{
    GHashTable *libraries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autofree char *bytes = NULL;
    size_t size_bytes;
    if (!g_file_get_contents("/etc/ld.so.cache", &bytes, &size_bytes, NULL))
        return libraries;
    /* A table in an older format may come first. */
    const char *start = memmem(bytes, size_bytes, MAGIC, strlen(MAGIC));
    Cursor cache = cursor_over(start, start ? bytes + size_bytes - start : 0);
    Cursor header = cursor_after(cache, strlen(MAGIC)), entries = cursor_after(cache, HEADER_BYTES);
    Entry entry;
    for (uint32_t left = cursor_u32(&header);
         left > 0 && cursor_copy(&entries, &entry, sizeof entry); left--) {
        const char *name = string_at(cache, entry.name), *path = string_at(cache, entry.path);
        if (entry.flags != FLAGS_X86_64 || !name || !path)
            continue;
        if (!g_hash_table_contains(libraries, name))
            g_hash_table_insert(libraries, g_strdup(name), g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(libraries, name), g_strdup(path));
    }
    return libraries;
}
