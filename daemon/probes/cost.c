#include "daemon/probes/cost.h"

#include "common/clock.h"
#include "common/fd.h"
#include "daemon/event_set.h"
#include "daemon/probes/closer.h"
#include "daemon/probes/tracefs.h"

#include <fcntl.h>
#include <link.h>

enum {
    ROUNDS = 5,
    CALLS = 50,
};

static void (*const specimens[])(void) = {
    [INSTRUCTION_EMULATED] = emulated_specimen,
    [INSTRUCTION_STEPPED] = stepped_specimen,
};
static int64_t costs_ns[G_N_ELEMENTS(specimens)];

typedef struct {
    Definition *definition;
    int event;
} Trial;

static Trial *trial;

/* Turns an address into its offset in the first object, which is the program. */
static int find_file_offset(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *context)
{
    uint64_t *place = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uint64_t inside = *place - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz) {
            *place = segment->p_offset + inside;
            break;
        }
    }
    return 1;
}

static int probe_specimens(Definition *definition)
{
    auto_fd program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < G_N_ELEMENTS(specimens); i++) {
        uint64_t place = (uintptr_t)specimens[i];
        dl_iterate_phdr(find_file_offset, &place);
        if (!definition_add(definition, program, place, 0, NULL))
            return -1;
    }
    struct perf_event_attr attributes = definition_attributes(definition);
    return event_open(&attributes, getpid(), -1, 0);
}

static int64_t least_call_ns(void (*function)(void))
{
    int64_t least_ns = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
        for (int i = 0; i < CALLS; i++)
            function();
        int64_t took_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;
        least_ns = MIN(least_ns, took_ns);
    }
    return least_ns / CALLS;
}

void hit_cost_measure(void)
{
    Definition *definition = trial || costs_ns[0] ? NULL : definition_new(NULL);
    if (!definition)
        return;
    trial = g_new(Trial, 1);
    *trial = (Trial){definition, probe_specimens(definition)};
    for (size_t i = 0; trial->event >= 0 && i < G_N_ELEMENTS(specimens); i++)
        costs_ns[i] = least_call_ns(specimens[i]);
}

static void trial_free(void *pointer)
{
    g_autofree Trial *ended = pointer;
    fd_clear(&ended->event);
    definition_free(ended->definition);
}

void hit_cost_release(void)
{
    if (trial)
        closer_add(trial_free, g_steal_pointer(&trial));
}

int64_t hit_cost_ns(InstructionKind kind)
{
    return costs_ns[kind];
}
