/* profctl sql: a read-only query, as a table, CSV or JSON. CSV and JSON stream. */
#include "cli/options.h"
#include "cli/store_path.h"
#include "cli/table.h"
#include "cli/verbs.h"
#include "common/error.h"
#include "common/text.h"
#include "store/read/query.h"

#include <math.h>
#include <unistd.h>

static json_t *value_json(const QueryValue *value)
{
    if (value->type == VALUE_INTEGER)
        return json_integer(value->integer);
    if (value->type == VALUE_REAL && isfinite(value->real))
        return json_real(value->real);
    return json_text(value->text);
}

static json_t *row_json(const Query *query)
{
    const char *const *names = query_column_names(query);
    json_t *row = json_object();
    for (int column = 0; names[column]; column++) {
        QueryValue value = query_value(query, column);
        json_object_set_new(row, names[column], value_json(&value));
        g_free(value.text);
    }
    return row;
}

static bool print_table(Query *query, GError **error)
{
    g_autoptr(json_t) rows = json_array();
    int result;
    while ((result = query_step(query, error)) > 0)
        json_array_append_new(rows, row_json(query));
    if (result < 0)
        return false;

    const char *const *names = query_column_names(query);
    g_autofree Column *columns = g_new0(Column, g_strv_length((char **)names) + 1);
    for (int i = 0; names[i]; i++)
        columns[i] = (Column){.heading = names[i], .key = names[i], .kind = CELL_VALUE};
    g_auto(Screen) screen = screen_open_paged();
    table_print(&screen, columns, rows, 0);
    return true;
}

static bool print_json(Query *query, GError **error)
{
    bool first = true;
    int result = 0;
    for (; !ferror(stdout) && (result = query_step(query, error)) > 0; first = false) {
        g_autoptr(json_t) row = row_json(query);
        fputs(first ? "[\n  " : ",\n  ", stdout);
        json_dumpf(row, stdout, JSON_ENSURE_ASCII);
    }
    if (result == 0)
        puts(first ? "[]" : "\n]");
    return result >= 0;
}

/* RFC 4180. A spreadsheet would run text that starts like a formula, unless a ' comes first. */
static void print_csv_text(const char *text)
{
    g_autofree char *printable = isatty(STDOUT_FILENO) ? text_printable(text) : NULL;
    g_autoptr(GString) field = g_string_new(printable ?: text);
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@\t\r\n", first))
        g_string_prepend_c(field, '\'');
    bool quoted = !*text || strpbrk(text, "\",;\t\r\n");
    g_string_replace(field, "\"", "\"\"", 0);
    printf(quoted ? "\"%s\"" : "%s", field->str);
}

static bool print_csv(Query *query, GError **error)
{
    const char *const *names = query_column_names(query);
    for (int column = 0; names[column]; column++) {
        print_csv_text(names[column]);
        putchar(names[column + 1] ? ',' : '\n');
    }
    int result = 0;
    while (!ferror(stdout) && (result = query_step(query, error)) > 0) {
        for (int column = 0; names[column]; column++) {
            QueryValue value = query_value(query, column);
            if (value.type == VALUE_TEXT)
                print_csv_text(value.text);
            else
                fputs(value.text ?: "", stdout);
            g_free(value.text);
            putchar(names[column + 1] ? ',' : '\n');
        }
    }
    return result >= 0;
}

int verb_sql(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "QUERY",
        .summary = "Runs one read-only SQLite query on the store.",
        .examples = "The views are recordings, processes, modules, samples, stack_frames,\n"
                    "function_profile, line_profile, probes, calls, events and spans.\n"
                    "\"PRAGMA table_info(VIEW)\" lists a view's columns.\n\n"
                    "Example:\n  profctl sql \"SELECT function, self_ns FROM function_profile\n"
                    "               WHERE recording_id = 1 ORDER BY self_ns DESC LIMIT 5\"\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    gboolean csv = false, json = false;
    const GOptionEntry entries[] = {
        {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(StoreOptions) options = {0};
    g_autofree GOptionEntry *store_entries = store_option_entries(&options);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, store_entries, NULL}, error);
    if (!operands)
        return 2;
    if (csv && json)
        return fail_usage(error, "--csv and --json are two formats; choose one");

    g_autofree char *path = store_path_choose(&options, error);
    g_autoptr(Store) store = path ? store_open(path, STORE_READ, error) : NULL;
    g_autoptr(Query) query = store ? query_new(store, operands[0], error) : NULL;
    if (!query)
        return 1;
    return (csv ? print_csv : json ? print_json : print_table)(query, error) ? 0 : 1;
}
