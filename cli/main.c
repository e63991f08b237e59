#include "cli/verbs.h"
#include "common/error.h"
#include "common/log.h"
#include "common/version.h"

#include <locale.h>
#include <stdio.h>

static const struct {
    const char *name;
    Verb *run;
    const char *summary;
} verbs[] = {
    {"record", verb_record, "Sample a command, a process or the whole machine"},
    {"report", verb_report, "Show where the time went"},
    {"annotate", verb_annotate, "Show source code with its cost"},
    {"callers", verb_callers, "Show who calls a function, and from which lines"},
    {"tree", verb_tree, "Show the calls from the top down"},
    {"graph", verb_graph, "Show each function with its callers and callees"},
    {"top", verb_top, "Watch processes, functions and source, live"},
    {"timeline", verb_timeline, "Show how busy it was, when, and doing what"},
    {"locks", verb_locks, "Show which locks were waited for, and who held them"},
    {"events", verb_events, "List the events of a recording's probes"},
    {"spans", verb_spans, "Show how long the spans between probes took"},
    {"explain", verb_explain, "Say what takes the time, and what to do about it"},
    {"export", verb_export, "Write a profile for another tool, or as a picture"},
    {"diff", verb_diff, "Show what changed between two recordings"},
    {"list", verb_list, "List the recordings"},
    {"delete", verb_delete, "Remove recordings"},
    {"sql", verb_sql, "Run a read-only query"},
    {"status", verb_status, "Say whether the daemon runs, and what it costs"},
    {"vacuum", verb_vacuum, "Give a store's free space back"},
    {"symbolize", verb_symbolize, "Turn a binary's addresses into functions and lines"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *stream)
{
    fputs("Usage: profctl VERB [OPTION...]\n\nFinds which line costs the time, and why.\n\n",
          stream);
    for (size_t i = 0; verbs[i].name; i++)
        fprintf(stream, "  %-10s %s\n", verbs[i].name, verbs[i].summary);
    fputs("\nStart with: sudo profctl record -- COMMAND\nEach verb has --help.\n", stream);
}

static int dispatch(int argc, char **argv, GError **error)
{
    if (argc == 0) {
        print_help(stderr);
        return 2;
    }
    char *verb_help[] = {argv[1], "--help", NULL};
    if (argc == 2 && g_str_equal(argv[0], "help"))
        argv = verb_help;
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_help(stdout);
        return 0;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts("profctl " PROFD_VERSION);
        return 0;
    }
    for (size_t i = 0; verbs[i].name; i++)
        if (g_str_equal(argv[0], verbs[i].name))
            return verbs[i].run(argc, argv, error);
    return fail_usage(error, "unknown verb '%s'; see profctl --help", argv[0]);
}

int main(int argc, char **argv)
{
    /* Output is UTF-8 whatever the caller's locale, and numbers keep their point. */
    setlocale(LC_CTYPE, "C.UTF-8");

    g_autoptr(GError) error = NULL;
    int status = dispatch(argc - 1, argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        fail_errno(&error, "cannot write the output");
    if (!error)
        return status;
    log_message("%s", error->message);
    return error_exit_status(error);
}
