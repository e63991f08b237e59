#include "cli/record/places/place.h"

#include "common/error.h"
#include "common/probe_site.h"

#define USDT_PREFIX "usdt:"

static void wish_clear(void *pointer)
{
    Wish *wish = pointer;
    g_free(wish->name);
    for (size_t i = 0; i < wish->place_count; i++) {
        g_free(wish->places[i].written);
        g_free(wish->places[i].subject);
        g_free(wish->places[i].binary);
    }
}

GArray *wishes_new(void)
{
    GArray *wishes = g_array_new(false, true, sizeof(Wish));
    g_array_set_clear_func(wishes, wish_clear);
    return wishes;
}

/* A source file's path may hold an @ too, but then a line number follows. */
static const char *find_binary(const char *text)
{
    const char *at = strchr(text, '@');
    return at && !g_regex_match_simple(":\\d+$", at, G_REGEX_RAW, 0) ? at : NULL;
}

static bool parse_place(const char *text, size_t length, Wish *wish, GError **error)
{
    Place *place = &wish->places[wish->place_count++];
    text = place->written = g_strstrip(g_strndup(text, length));
    const char *at = find_binary(text);
    place->binary = at ? g_strdup(at + 1) : NULL;
    place->kind = g_str_has_prefix(text, USDT_PREFIX) ? PLACE_USDT : PLACE_FUNCTION;
    const char *start = place->kind == PLACE_USDT ? text + strlen(USDT_PREFIX) : text;
    place->subject = g_strndup(start, at ? (size_t)(at - start) : strlen(start));

    char *colon = strrchr(place->subject, ':');
    if (place->kind == PLACE_USDT)
        return (colon && colon > place->subject && colon[1]) ||
               fail_usage(error, "'%s' names no USDT probe; write usdt:PROVIDER:NAME", text);
    bool is_line = colon && strchr(place->subject, ':') == colon && !strchr(place->subject, '[');
    if (is_line) {
        guint64 line;
        if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, INT32_MAX, &line, NULL))
            return fail_usage(error, "'%s' has no line number; write FILE:LINE, from line 1 on",
                              text);
        *colon = '\0';
        place->kind = PLACE_LINE;
        place->line = line;
    }
    return *place->subject ||
           fail_usage(error, "a place is missing; give FUNCTION, FILE:LINE or usdt:PROVIDER:NAME");
}

/* Commas also stand between a template's arguments. */
static const char *find_separator(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at; at++) {
        if (g_str_has_prefix(at, "operator") && !g_ascii_isalnum(at[strlen("operator")])) {
            at += strlen("operator");
            at += strspn(at, "<>-=") - 1;
        } else if (*at == ',' && depth == 0) {
            return at;
        } else {
            depth += (strchr("<([", *at) != NULL) - (depth > 0 && strchr(">)]", *at));
        }
    }
    return NULL;
}

static bool parse_wish(const char *text, Wish *wish, GError **error)
{
    if (wish->kind == WISH_COUNT) {
        wish->name = g_strndup(text, MAX_PROBE_NAME_BYTES - 1);
        return parse_place(text, strlen(text), wish, error) &&
               (wish->places[0].kind == PLACE_FUNCTION ||
                fail_usage(error, "--count takes a function; for %s write --probe NAME=%s", text,
                           text));
    }
    const char *option = wish->kind == WISH_SPAN ? "--span" : "--probe";
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return fail_usage(error, "%s %s has no name; write %s NAME=PLACE", option, text, option);
    wish->name = g_strndup(text, equals - text);
    if (strlen(wish->name) >= MAX_PROBE_NAME_BYTES)
        return fail_usage(error, "the name of a %s has %d bytes or more; shorten it", option,
                          MAX_PROBE_NAME_BYTES);

    const char *first = equals + 1, *comma = find_separator(first);
    if (comma && (wish->kind != WISH_SPAN || find_separator(comma + 1)))
        return fail_usage(error, "%s %s has too many places; repeat %s for each", option, text,
                          option);
    if (comma)
        return parse_place(first, comma - first, wish, error) &&
               parse_place(comma + 1, strlen(comma + 1), wish, error);
    return parse_place(first, strlen(first), wish, error) &&
           (wish->kind != WISH_SPAN || wish->places[0].kind == PLACE_FUNCTION ||
            fail_usage(error, "--span %s has no end; write NAME=START,END, or NAME=FUNCTION",
                       text));
}

bool wishes_parse(GArray *wishes, WishKind kind, char *const *texts, GError **error)
{
    for (size_t i = 0; texts && texts[i]; i++) {
        g_array_append_vals(wishes, &(Wish){.kind = kind}, 1);
        if (!parse_wish(texts[i], &g_array_index(wishes, Wish, wishes->len - 1), error))
            return false;
    }
    return true;
}
