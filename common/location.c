#include "common/location.h"

static void frame_clear(void *pointer)
{
    Frame *frame = pointer;
    g_free(frame->function);
    g_free(frame->symbol);
    g_free(frame->file);
}

Location *location_new(void)
{
    Location *location = g_new0(Location, 1);
    location->frames = g_array_new(false, true, sizeof(Frame));
    g_array_set_clear_func(location->frames, frame_clear);
    return location;
}

void location_free(Location *location)
{
    g_array_unref(location->frames);
    g_free(location);
}

const char *instruction_part_name(InstructionPart part)
{
    static const char *const names[] = {
        [PART_BODY] = "body",
        [PART_PROLOGUE] = "prologue",
        [PART_EPILOGUE] = "epilogue",
        [PART_RETURN] = "return",
    };
    return part < G_N_ELEMENTS(names) ? names[part] : NULL;
}

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new0(Symbols, 1);
    symbols->locations = g_ptr_array_new_with_free_func((GDestroyNotify)location_free);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    g_free(symbols->missing_file);
    g_ptr_array_unref(symbols->locations);
    g_free(symbols);
}
