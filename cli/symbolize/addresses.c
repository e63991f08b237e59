#include "cli/symbolize/addresses.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"
#include "common/text.h"
#include "symbolizer/debug_open.h"
#include "symbolizer/symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define BLOCK_BYTES (256 << 10)

typedef struct {
    Symbolizer *symbolizer;
    const char *binary;
    bool json;
} Request;

typedef struct {
    uint64_t address;
    size_t order;
} Query;

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

/* Building a tree for Jansson costs as much as the look-up, so it only quotes unusual text. */
static void append_json_text(GString *line, const char *key, const char *bytes)
{
    g_string_append(line, key);
    if (!bytes) {
        g_string_append(line, "null");
    } else if (is_plain(bytes) && !strpbrk(bytes, "\"\\")) {
        g_string_append_c(g_string_append(g_string_append_c(line, '"'), bytes), '"');
    } else {
        g_autofree char *valid = g_utf8_make_valid(bytes, -1);
        json_auto_t *text = json_string(valid);
        g_autofree char *quoted = json_dumps(text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        g_string_append(line, quoted);
    }
}

/* 0 stands for unknown. */
static void append_json_number(GString *line, const char *key, uint32_t number)
{
    char digits[sizeof "4294967295"];
    snprintf(digits, sizeof digits, "%" PRIu32, number);
    g_string_append(g_string_append(line, key), number ? digits : "null");
}

static void append_json_address(GString *line, const char *key, uint64_t address, bool known)
{
    char digits[sizeof "0x0123456789abcdef"];
    snprintf(digits, sizeof digits, "0x%" PRIx64, address);
    append_json_text(line, key, known ? digits : NULL);
}

static void append_json_flag(GString *line, const char *key, bool flag)
{
    g_string_append(g_string_append(line, key), flag ? "true" : "false");
}

static void append_json(GString *line, uint64_t address, const Location *location, char **aliases)
{
    append_json_address(line, "{\"address\": ", address, true);
    append_json_text(line, ", \"part\": ", instruction_part_name(location->part));
    for (size_t i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        g_string_append(line, i == 0 ? ", \"frames\": [" : "}, ");
        append_json_text(line, "{\"function\": ", frame->function);
        append_json_text(line, ", \"symbol\": ", frame->symbol);
        append_json_text(line, ", \"file\": ", frame->file);
        append_json_number(line, ", \"line\": ", frame->line);
        append_json_flag(line, ", \"inlined\": ", frame->inlined);
        append_json_flag(line, ", \"own\": ", frame->own);
    }
    append_json_flag(line, "}], \"follows_body\": ", location->follows_body);
    append_json_address(line, ", \"function_start\": ", location->function_start,
                        location->function_start != 0);
    g_string_append(line, ", \"aliases\": [");
    for (size_t i = 0; aliases[i]; i++)
        append_json_text(line, i == 0 ? "" : ", ", aliases[i]);
    g_string_append(line, "]}\n");
}

static void append_row(GString *rows, const char *heading, const char *text)
{
    g_autofree char *printable = is_plain(text) ? NULL : text_printable(text);
    g_string_append_printf(rows, "%-20s %s\n", heading, printable ? printable : text);
}

static char *frame_text(const char *binary, const Location *location, const Frame *frame)
{
    GString *text = g_string_new(frame->function);
    if (!frame->function && !frame->inlined && location->function_start) {
        g_autofree char *module = g_path_get_basename(binary);
        g_string_printf(text, "%s+0x%" PRIx64, module, location->function_start);
    } else if (!frame->function) {
        g_string_assign(text, "??");
    }
    if (frame->file)
        g_string_append_printf(text, " at %s", frame->file);
    if (frame->line)
        g_string_append_printf(text, ":%" PRIu32, frame->line);
    return g_string_free(text, false);
}

static void append_text(GString *rows, const char *binary, uint64_t address,
                        const Location *location, char **aliases)
{
    const char *part = instruction_part_name(location->part);
    g_autofree char *heading = g_strdup_printf("0x%-9" PRIx64 " %s", address, part ? part : "-");
    for (size_t i = 0; i < location->frames->len; i++) {
        g_autofree char *text =
            frame_text(binary, location, &g_array_index(location->frames, Frame, i));
        append_row(rows, i == 0 ? heading : "        inlined into", text);
    }
    for (; *aliases; aliases++)
        append_row(rows, "               alias", *aliases);
}

static bool add_query(GArray *queries, const char *word, GError **error)
{
    const char *digits = g_ascii_strncasecmp(word, "0x", 2) == 0 ? word + 2 : word;
    Query query = {.order = queries->len};
    if (!g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &query.address, NULL))
        return fail_usage(error, "'%.80s' is not an address; write it in hexadecimal, as in 0x11d9",
                          word);
    g_array_append_val(queries, query);
    return true;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = ((const Query *)left)->address;
    uint64_t b = ((const Query *)right)->address;
    return (a > b) - (a < b);
}

/* Looks up in order of address, which keeps each unit's tables in the processor's cache, and prints
 * in the order asked. Empties `queries`. */
static void answer(const Request *request, GArray *queries)
{
    g_auto(GStrv) answers = g_new0(char *, queries->len + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_sort(queries, compare_addresses);
    for (size_t i = 0; i < queries->len; i++) {
        Query query = g_array_index(queries, Query, i);
        g_autoptr(Location) location = symbolizer_lookup(request->symbolizer, query.address);
        g_auto(GStrv) aliases = symbolizer_aliases(request->symbolizer, query.address, location);
        g_string_truncate(text, 0);
        if (request->json)
            append_json(text, query.address, location, aliases);
        else
            append_text(text, request->binary, query.address, location, aliases);
        answers[query.order] = g_strdup(text->str);
    }
    for (char **each = answers; *each; each++)
        fputs(*each, stdout);
    g_array_set_size(queries, 0);
}

static bool answer_words(const Request *request, char **words, GError **error)
{
    g_autoptr(GArray) queries = g_array_new(false, false, sizeof(Query));
    bool valid = true;
    for (; valid && *words; words++)
        valid = !**words || add_query(queries, *words, error);
    answer(request, queries);
    return valid;
}

/* Answers all that has come before it waits, so that a caller can ask one address at a time. */
static bool answer_input(const Request *request, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES + 1);
    size_t kept = 0;
    ssize_t size;
    do {
        size = read(STDIN_FILENO, block + kept, BLOCK_BYTES - kept);
        if (size < 0)
            return fail_errno(error, "cannot read addresses from standard input");
        if (memchr(block + kept, '\0', size))
            return fail_usage(error, "standard input is not text; give it addresses, one a line");
        block[kept + size] = '\0';

        /* The last word may go on in the next block. */
        g_auto(GStrv) words = g_strsplit_set(block, " \t\r\n", -1);
        g_autofree char *unfinished =
            size > 0 ? g_steal_pointer(&words[g_strv_length(words) - 1]) : g_strdup("");
        kept = g_strlcpy(block, unfinished, BLOCK_BYTES + 1);
        if (!answer_words(request, words, error))
            return false;
    } while (fflush(stdout) == 0 && size > 0);
    return true;
}

static void warn_of_gaps(const Request *request)
{
    const char *missing = symbolizer_missing_file(request->symbolizer);
    SymbolLevel level = symbolizer_level(request->symbolizer);
    fflush(stdout);
    if (missing)
        log_message("no matching %s, which holds debug information for %s; install it, or name its "
                    "folder with --debug-dir",
                    missing, request->binary);
    else if (level != SYMBOLS_LINES)
        log_message("%s has no %s; rebuild it with -g, or name its debug file's folder with "
                    "--debug-dir",
                    request->binary,
                    level == SYMBOLS_FUNCTIONS ? "line information" : "symbol table or lines");
}

static Symbolizer *open_binary(const char *path, char **directories, GError **error)
{
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        fail(error, "cannot open %s: %s; name a program or a shared library that you can read",
             path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *real_path = realpath(path, NULL);
    DebugFiles debug_files = {.open = debug_open_directly,
                              .directories = (const char **)directories};
    return symbolizer_new(fd, real_path ? real_path : path, &debug_files, error);
}

bool symbolize_addresses(const char *binary, char **words, char **directories, bool json,
                         GError **error)
{
    g_autoptr(Symbolizer) symbolizer = open_binary(binary, directories, error);
    const Request request = {symbolizer, binary, json};
    if (!symbolizer ||
        !(*words ? answer_words(&request, words, error) : answer_input(&request, error)))
        return false;
    warn_of_gaps(&request);
    return true;
}
