#include "cli/annotate/instructions.h"

#include "cli/annotate/code_finder.h"
#include "common/error.h"

static void forget_source(void *source)
{
    if (source)
        source_free(source);
}

static bool holds_enough(const AssemblyFunction *function, const Subject *subject)
{
    return (function->subject_ns && function->subject_ns >= subject->total_ns / 100) ||
           (function->wait_ns && function->wait_ns >= subject->wait_ns / 100);
}

static unsigned leave_out_the_least(GPtrArray *functions, const Subject *subject)
{
    unsigned all = functions->len;
    for (unsigned i = all - 1; i > 0; i--)
        if (!holds_enough(functions->pdata[i], subject))
            g_ptr_array_remove_index(functions, i);
    return all - functions->len;
}

Instructions *instructions_new(const Annotation *annotation, const char *const *source_directories,
                               bool whole, GError **error)
{
    const Selection *selection = annotation->selection;
    GPtrArray *functions = assembly_functions(selection->tree, annotation->subject);
    g_autoptr(Instructions) instructions = g_new(Instructions, 1);
    *instructions = (Instructions){
        .annotation = annotation,
        .source_directories = source_directories,
        .functions = functions,
        .left_out = whole ? 0 : leave_out_the_least(functions, annotation->subject),
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, forget_source),
    };
    g_auto(CodeFinder) finder = {.selection = selection};
    assembly_fill(functions, selection->tree, annotation->subject, code_finder_load, &finder);
    for (unsigned i = 0; i < functions->len; i++)
        if (((AssemblyFunction *)functions->pdata[i])->code)
            return g_steal_pointer(&instructions);
    fail(error, "no instructions for %s: %s",
         annotation->subject->function ?: annotation->subject->file,
         ((AssemblyFunction *)functions->pdata[0])->problem);
    return NULL;
}

void instructions_free(Instructions *instructions)
{
    g_hash_table_unref(instructions->sources);
    g_ptr_array_unref(instructions->functions);
    g_free(instructions);
}

const Frame *instructions_frame(const Instructions *instructions, const AssemblyRow *row)
{
    const GArray *frames = row->location->frames;
    const char *file = instructions->annotation->subject->file;
    const Frame *own = NULL;
    for (unsigned i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        if (file && g_strcmp0(frame->file, file) == 0)
            return frame;
        if (!own && frame->own)
            own = frame;
    }
    return own ?: &g_array_index(frames, Frame, frames->len - 1);
}

const char *instructions_source_line(const Instructions *instructions, const Frame *frame)
{
    if (!frame->file)
        return NULL;
    void *source = NULL;
    if (!g_hash_table_lookup_extended(instructions->sources, frame->file, NULL, &source)) {
        const Recording *recording = selection_recording(instructions->annotation->selection);
        source = source_find(frame->file, recording->uuid, instructions->source_directories, NULL);
        g_hash_table_insert(instructions->sources, frame->file, source);
    }
    return source_line(source, frame->line);
}
