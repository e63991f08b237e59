#include "symbolizer/places/sites.h"

#include "common/error.h"
#include "symbolizer/places/bounds.h"

bool site_offset(const Contents *contents, uint64_t address, bool is_code, uint64_t *offset)
{
    const Image *image = elf_file_image(contents->binary);
    const Segment *segment = image ? image_segment(image, address) : NULL;
    if (!segment || !(is_code ? segment->executable : segment->writable))
        return false;
    *offset = segment->file_offset + (address - segment->address);
    return true;
}

bool sites_add(GArray *sites, const Contents *contents, const Graph *graph, const GArray *steps,
               const ProbeSite *model, GError **error)
{
    for (size_t i = 0; i < steps->len && sites->len <= MAX_PROBE_SITES; i++) {
        uint32_t step = step_at(steps, i);
        ProbeSite site = *model;
        if (!bounds_make_probeable(graph, model->bounds_frame, &step, error))
            return false;
        if (!site_offset(contents, graph->steps[step].address, true, &site.offset))
            return fail(error, "its debug information points outside the code; rebuild it");
        site.function = g_strdup(model->function);
        site.file = g_strdup(model->file);
        g_array_append_val(sites, site);
    }
    return true;
}
