#include "common/text.h"

#include <glib.h>
#include <stdbool.h>

static bool steers_terminal(gunichar character)
{
    bool reorders = (character >= 0x202a && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return reorders || g_unichar_iscntrl(character);
}

char *text_printable(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    GString *text = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(text, steers_terminal(character) ? 0xfffd : character);
    }
    return g_string_free(text, false);
}
