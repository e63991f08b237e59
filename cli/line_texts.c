#include "cli/line_texts.h"

#include "cli/source.h"

struct LineTexts {
    const Selection *selection;
    const char *const *directories;
    GHashTable *sources; /* a profile's file to its Source, or to NULL */
};

static void forget_source(void *source)
{
    if (source)
        source_free(source);
}

LineTexts *line_texts_new(const Selection *selection, const char *const *source_directories)
{
    LineTexts *texts = g_new(LineTexts, 1);
    *texts = (LineTexts){selection, source_directories,
                         g_hash_table_new_full(NULL, NULL, NULL, forget_source)};
    return texts;
}

void line_texts_free(LineTexts *texts)
{
    g_hash_table_unref(texts->sources);
    g_free(texts);
}

const char *line_texts_get(const ProfileFrame *frame, uint32_t line, void *context)
{
    LineTexts *texts = context;
    void *found = NULL;
    if (frame->file && !g_hash_table_lookup_extended(texts->sources, frame->file, NULL, &found)) {
        found = source_find(frame->file, selection_recording(texts->selection)->uuid,
                            texts->directories, NULL);
        g_hash_table_insert(texts->sources, (char *)frame->file, found);
    }
    const Source *source = found;
    int64_t built_ns = profile_module_of(texts->selection->profile, frame)->modified_ns;
    return source_is_newer(source, built_ns) ? NULL : source_line(source, line);
}
