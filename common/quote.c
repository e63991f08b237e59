#include "common/quote.h"

#include <glib.h>
#include <stdbool.h>

char *quote_words(char *const *words)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_";
    GString *line = g_string_new(NULL);
    for (char *const *word = words; *word; word++) {
        bool is_plain = **word && (*word)[strspn(*word, plain)] == '\0';
        g_autofree char *text = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", text);
    }
    return g_string_free(line, false);
}

/* A program that sets its title pads it with NULs. */
char *quote_packed_words(const char *bytes, size_t size)
{
    while (size > 0 && bytes[size - 1] == '\0')
        size--;
    if (size == 0)
        return NULL;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(bytes + at, size - at);
        g_ptr_array_add(words, g_strndup(bytes + at, length));
    }
    g_ptr_array_add(words, NULL);
    return quote_words((char **)words->pdata);
}
