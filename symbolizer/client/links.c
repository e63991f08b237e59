#include "symbolizer/client/links.h"

#include "symbolizer/client/encoding.h"

enum {
    MAX_NEEDED = 4096,
};

Links *links_new(void)
{
    Links *links = g_new0(Links, 1);
    links->needed = g_ptr_array_new_with_free_func(g_free);
    return links;
}

void links_free(Links *links)
{
    g_free(links->interpreter);
    g_free(links->soname);
    g_free(links->rpath);
    g_free(links->runpath);
    g_ptr_array_unref(links->needed);
    g_free(links);
}

GBytes *links_encode(const Links *links)
{
    GString *bytes = g_string_new(NULL);
    g_string_append_c(bytes, links->is_system);
    g_string_append_c(bytes, links->has_marks);
    string_encode(bytes, links->interpreter);
    string_encode(bytes, links->soname);
    string_encode(bytes, links->rpath);
    string_encode(bytes, links->runpath);
    for (size_t i = 0; i < links->needed->len; i++)
        string_encode(bytes, links->needed->pdata[i]);
    return g_string_free_to_bytes(bytes);
}

Links *links_decode(GBytes *bytes)
{
    Cursor cursor = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(Links) links = links_new();
    links->is_system = cursor_u8(&cursor);
    links->has_marks = cursor_u8(&cursor);
    links->interpreter = string_decode(&cursor);
    links->soname = string_decode(&cursor);
    links->rpath = string_decode(&cursor);
    links->runpath = string_decode(&cursor);
    while (cursor_left(&cursor) > 0 && links->needed->len < MAX_NEEDED) {
        char *name = string_decode(&cursor);
        if (name)
            g_ptr_array_add(links->needed, name);
    }
    return cursor.failed || cursor_left(&cursor) > 0 ? NULL : g_steal_pointer(&links);
}
