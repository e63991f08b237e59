#include "cli/annotate/instructions.h"

#include "cli/cost_cells.h"

#include <inttypes.h>

static json_t *address_json(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

static json_t *frames_json(const GArray *frames)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        json_array_append_new(list,
                              json_pack("{so so so sb}", "function", json_text(frame->function),
                                        "file", json_text(frame->file), "line",
                                        json_known(frame->line), "inlined", frame->inlined));
    }
    return list;
}

static json_t *row_json(const Instructions *instructions, const AssemblyFunction *function,
                        const AssemblyRow *row)
{
    g_autofree char *text = assembly_text(function, row);
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (unsigned i = 0; i < row->size_bytes; i++)
        g_string_append_printf(bytes, "%02x", assembly_bytes(function, row)[i]);
    const Frame *frame = instructions_frame(instructions, row);
    return json_pack(
        "{so ss ss so ss? sb so so ss? so sI sI sI so}", "address", address_json(row->address),
        "bytes", bytes->str, "text", text, "target", json_text(row->target), "part",
        instruction_part_name(row->location->part), "skid", row->is_skid, "file",
        json_text(frame->file), "line", json_known(frame->line), "source_text",
        instructions_source_line(instructions, frame), "frames", frames_json(row->location->frames),
        "self_samples", (json_int_t)row->self.samples, "self_ns", (json_int_t)row->self.weight_ns,
        "total_ns", (json_int_t)row->total_ns, "wait_ns",
        wait_to_json(instructions->annotation->selection->tree, row->wait_ns));
}

static json_t *function_json(const Instructions *instructions, const AssemblyFunction *function)
{
    json_t *rows = json_array();
    for (unsigned i = 0; i < function->rows->len; i++)
        json_array_append_new(rows, row_json(instructions, function, assembly_row(function, i)));
    return json_pack("{so so sI so so so}", "function", json_text(function->function), "module",
                     json_text(function->module->path), "total_ns",
                     (json_int_t)function->subject_ns, "wait_ns",
                     wait_to_json(instructions->annotation->selection->tree, function->wait_ns),
                     "problem", json_text(function->problem), "instructions", rows);
}

json_t *instructions_json(const Instructions *instructions)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < instructions->functions->len; i++)
        json_array_append_new(list, function_json(instructions, instructions->functions->pdata[i]));
    return list;
}
