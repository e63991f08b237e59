#include "analysis/file_names.h"

#include "analysis/names.h"

/* Lengthens `end`, a folder at a time, until `other` does not end in it. */
static const char *tell_apart(const char *file, const char *end, const char *other)
{
    while (other != file && end > file && name_ends_in(other, "/", end))
        for (end--; end > file && end[-1] != '/';)
            end--;
    return end;
}

GHashTable *file_names_new(const Profile *profile)
{
    GHashTable *ends = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_base =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const char *file = profile_frame(profile, i)->file;
        if (!file || g_hash_table_contains(ends, file))
            continue;
        const char *end = name_base(file);
        GPtrArray *namesakes = g_hash_table_lookup(by_base, end);
        if (!namesakes)
            g_hash_table_insert(by_base, (char *)end, namesakes = g_ptr_array_new());
        for (unsigned j = 0; j < namesakes->len; j++) {
            char *other = namesakes->pdata[j];
            const char *other_end = tell_apart(other, g_hash_table_lookup(ends, other), file);
            g_hash_table_insert(ends, other, (char *)other_end);
            end = tell_apart(file, end, other);
        }
        g_ptr_array_add(namesakes, (char *)file);
        g_hash_table_insert(ends, (char *)file, (char *)end);
    }
    return ends;
}
