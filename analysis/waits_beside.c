#include "analysis/waits_beside.h"

void selection_put_waits_beside(Selection *selection, bool cpu_alone)
{
    if (!selection_recording(selection)->off_cpu || selection->states != STATES_WALL)
        return;
    if (cpu_alone) {
        call_tree_free(selection->tree);
        selection->tree = call_tree_new_of(selection->profile, STATES_CPU);
        selection->states = STATES_CPU;
    }
    call_tree_add_waits(selection->tree);
}
