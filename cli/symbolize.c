/* profctl symbolize: the frames and the part of each address in a binary. */
#include "cli/options.h"
#include "cli/verbs.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"
#include "common/text.h"
#include "symbolizer/debug_open.h"
#include "symbolizer/symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Symbolizer *symbolizer;
    const char *binary;
    gboolean json;
} Request;

static json_t *json_text(const char *bytes)
{
    json_t *text = bytes ? json_string(bytes) : json_null();
    if (text)
        return text;
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static json_t *json_frame(const Frame *frame)
{
    return json_pack("{so so so so sb sb}", "function", json_text(frame->function), "symbol",
                     json_text(frame->symbol), "file", json_text(frame->file), "line",
                     frame->line ? json_integer(frame->line) : json_null(), "inlined",
                     frame->inlined, "own", frame->own);
}

static json_t *json_address(uint64_t address)
{
    char text[sizeof "0x0123456789abcdef"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    return json_string(text);
}

static void print_json(uint64_t address, const Location *location, char **aliases)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < location->frames->len; i++)
        json_array_append_new(frames, json_frame(&g_array_index(location->frames, Frame, i)));
    uint64_t start = location->function_start;
    json_auto_t *answer = json_pack("{so ss? so sb so}", "address", json_address(address), "part",
                                    instruction_part_name(location->part), "frames", frames,
                                    "follows_body", location->follows_body, "function_start",
                                    start ? json_address(start) : json_null());
    if (*aliases) {
        json_t *names = json_array();
        for (; *aliases; aliases++)
            json_array_append_new(names, json_text(*aliases));
        json_object_set_new(answer, "aliases", names);
    }
    g_autofree char *line = json_dumps(answer, JSON_ENSURE_ASCII);
    puts(line);
}

static void print_row(const char *heading, const char *text)
{
    g_autofree char *printable = text_printable(text);
    printf("%-20s %s\n", heading, printable);
}

static char *frame_text(const Request *request, const Location *location, const Frame *frame)
{
    GString *text = g_string_new(frame->function);
    if (!frame->function && !frame->inlined && location->function_start) {
        g_autofree char *module = g_path_get_basename(request->binary);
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

static void print_text(const Request *request, uint64_t address, const Location *location,
                       char **aliases)
{
    const char *part = instruction_part_name(location->part);
    g_autofree char *heading = g_strdup_printf("0x%-9" PRIx64 " %s", address, part ? part : "-");
    for (size_t i = 0; i < location->frames->len; i++) {
        g_autofree char *text =
            frame_text(request, location, &g_array_index(location->frames, Frame, i));
        print_row(i == 0 ? heading : "        inlined into", text);
    }
    for (; *aliases; aliases++)
        print_row("               alias", *aliases);
}

static bool parse_address(const char *word, uint64_t *address, GError **error)
{
    const char *digits = g_ascii_strncasecmp(word, "0x", 2) == 0 ? word + 2 : word;
    if (!g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, address, NULL))
        return fail_usage(error, "'%.80s' is not an address; write it in hexadecimal, as in 0x11d9",
                          word);
    return true;
}

static bool answer(const Request *request, const char *word, GError **error)
{
    uint64_t address;
    if (!parse_address(word, &address, error))
        return false;
    g_autoptr(Location) location = symbolizer_lookup(request->symbolizer, address);
    g_auto(GStrv) aliases = symbolizer_aliases(request->symbolizer, address, location);
    if (request->json)
        print_json(address, location, aliases);
    else
        print_text(request, address, location, aliases);
    return true;
}

/* Flushes before it would wait, so that a caller can ask one address at a time. */
static bool answer_input(const Request *request, GError **error)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (!ferror(stdout) && getline(&line, &capacity, stdin) >= 0) {
        char *rest = line;
        for (char *word; (word = strtok_r(rest, " \t\r\n", &rest));)
            if (!answer(request, word, error))
                return false;
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) != 1)
            fflush(stdout);
    }
    return !ferror(stdin) || fail_errno(error, "cannot read addresses from standard input");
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
    for (char **directory = directories; directory && *directory; directory++) {
        if (!g_file_test(*directory, G_FILE_TEST_IS_DIR)) {
            fail(error, "%s is not a folder; give --debug-dir the folder of the debug files",
                 *directory);
            return NULL;
        }
    }
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        fail(error, "cannot open %s: %s; name a program or a shared library that you can read",
             path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *real_path = realpath(path, NULL);
    DebugFiles debug_files = {.open = debug_file_open, .directories = (const char **)directories};
    return symbolizer_new(fd, real_path ? real_path : path, &debug_files, error);
}

int verb_symbolize(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "BINARY [ADDRESS...]",
        .summary =
            "Show the function, line, inlined calls and part of each address.\n"
            "Addresses are hexadecimal, as objdump shows them. With none, they are read from\n"
            "standard input.",
        .examples = "Example:\n  profctl symbolize ./server 0x11d9\n",
        .min_operands = 1,
        .max_operands = G_MAXINT,
    };
    Request request = {0};
    g_auto(GStrv) directories = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print one JSON object a line", NULL},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &directories,
         "Also look for debug files in DIR (repeatable)", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){options, NULL}, error);
    if (!operands)
        return 2;

    request.binary = operands[0];
    g_autoptr(Symbolizer) symbolizer = open_binary(request.binary, directories, error);
    if (!symbolizer)
        return 1;
    request.symbolizer = symbolizer;
    for (char **word = operands + 1; *word; word++)
        if (!answer(&request, *word, error))
            return 2;
    if (!operands[1] && !answer_input(&request, error))
        return 2;
    warn_of_gaps(&request);
    return 0;
}
