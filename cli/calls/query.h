/* What callers, tree and graph have in common: their options and samples, and what they print
 * around their rows. */
#pragma once

#include "analysis/function_table.h"
#include "cli/selection_options.h"
#include "cli/table.h"

typedef struct {
    SelectionOptions options;
    double least_percent;
    bool has_depth;
    int depth;  /* 0 for no limit */
    char *name; /* the operand, or NULL */
    Selection *selection;
    FunctionTable *table;
    bool *frames;     /* that the name stands for; NULL without one, or if it is only counted */
    int64_t whole_ns; /* under those, or else in the selection */
} CallQuery;

typedef enum {
    CALLS_AS_TREE,  /* takes --depth */
    CALLS_AS_GRAPH, /* shows counts, which can do without samples */
} CallLayout;

CallQuery *call_query_new(char **argv, const Usage *usage, CallLayout layout, GError **error);
void call_query_free(CallQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallQuery, call_query_free)

/* Whether the name stands for that function of the table, and it is counted. */
bool call_query_names_counted(const CallQuery *query, uint32_t function);

/* What is lighter is left out. */
int64_t call_query_least_ns(const CallQuery *query);

/* The first line. With a name, its title is `lead` and that name. */
void call_query_describe(const CallQuery *query, const Screen *screen, const char *lead);

/* The last lines: how to see what was left out, if anything was, and which names are missing. */
void call_query_conclude(const CallQuery *query, const Screen *screen, bool left_out);

/* A report whose last member is a list. That is printed an item at a time, since a tree of millions
 * of nodes does not fit in memory as JSON values. */
typedef struct {
    const Recording *recording;
    json_int_t length;
} JsonList;

JsonList json_list_open(const CallQuery *query, const char *key);
void json_list_close(JsonList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonList, json_list_close)

/* Takes `item`, and gives its index. */
json_int_t json_list_add(JsonList *list, json_t *item);

/* An object with the members that name a function. */
json_t *function_json(const FunctionTable *table, uint32_t function);

/* A column of 8, with the gap after it. */
void print_share(const Screen *screen, int64_t part_ns, int64_t whole_ns);
