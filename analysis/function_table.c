#include "analysis/function_table.h"

#include "analysis/call_counts.h"
#include "analysis/names.h"

static void add_frame(Function *function, const ProfileFrame *frame)
{
    function->own |= frame->own;
    if (frame->function && !function->line && (frame->function_line || !function->file)) {
        function->file = frame->file;
        function->line = frame->function_line;
    }
}

static FunctionTable *table_of(Breakdown *breakdown)
{
    const CallTree *calls = breakdown->tree;
    FunctionTable *table = g_new(FunctionTable, 1);
    *table = (FunctionTable){
        .calls = calls,
        .functions = g_new0(Function, breakdown->rows->len),
        .count = breakdown->rows->len,
        .of_frame = g_steal_pointer(&breakdown->row_of_frame),
        .short_names = g_new0(char *, breakdown->rows->len),
    };
    for (uint32_t i = 0; i < table->count; i++) {
        const BreakdownRow *row = breakdown_row(breakdown, i);
        table->functions[i] = (Function){
            .function = row->place.function, .module = row->place.module, .cost = row->cost};
    }
    for (uint32_t i = 1; i < calls->profile->frames->len; i++)
        add_frame(&table->functions[table->of_frame[i]], profile_frame(calls->profile, i));
    return table;
}

FunctionTable *function_table_new(const CallTree *calls)
{
    g_autoptr(Breakdown) breakdown = breakdown_new(calls, GROUP_FUNCTION);
    return table_of(breakdown);
}

FunctionTable *function_table_new_counted(const Selection *selection)
{
    g_autoptr(Breakdown) breakdown = call_counts_breakdown(selection);
    return table_of(breakdown);
}

void function_table_free(FunctionTable *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        g_free(table->short_names[i]);
    g_free(table->short_names);
    g_free(table->functions);
    g_free(table->of_frame);
    g_free(table);
}

const char *function_table_name(const FunctionTable *table, uint32_t function)
{
    const Function *entry = &table->functions[function];
    if (!table->short_names[function])
        table->short_names[function] =
            entry->function ? name_short(entry->function) : name_of_unnamed(entry->module);
    return table->short_names[function];
}
